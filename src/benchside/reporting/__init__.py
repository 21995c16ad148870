"""Which system is better, how sure that is, and at what cost."""
