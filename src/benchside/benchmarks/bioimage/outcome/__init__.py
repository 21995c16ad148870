"""The outcome score: each output against its truth, by the metric that the task declares."""
