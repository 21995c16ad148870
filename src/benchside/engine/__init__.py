"""Attempts and judging. The only layer that imports Inspect, and only when a model is first needed."""
