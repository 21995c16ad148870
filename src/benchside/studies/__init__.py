"""A grid of suites, models and agents, described in one file and run as one."""
