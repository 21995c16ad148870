"""Agent suites as Harbor tasks. `verifying` and `sidecar` run in a task's containers; the rest writes the task."""
