"""LabOS LSV's published Python interface, as a front over Benchside."""
