"""Every suite as a task for `inspect eval`."""
