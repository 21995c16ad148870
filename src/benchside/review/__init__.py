"""Checking a judge against a person: a blinded sheet goes out, and agreement comes back."""
