"""The release, as recorded in every run folder."""

__version__ = "0.1.0"
