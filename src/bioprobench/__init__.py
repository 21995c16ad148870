"""BioProBench's published Python API, as a thin front over Benchside. See `bioprobench.kernel`."""
