"""Comparing a written protocol with its reference. The heavy packages load only for what is not cached."""
