"""Whether a suite can be believed."""
