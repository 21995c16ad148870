"""Benchside's suites in other tools' formats."""
