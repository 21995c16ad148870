"""Professional desk work, graded against requirements by Biopharma Bench's method."""

from benchside.core.suite import Benchmark

BENCHMARK = Benchmark(name="biopharma", licence="", suites=())
