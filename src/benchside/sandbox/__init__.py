"""Isolation for an agent's commands, the tools that run in it, and what may cross its edge."""
