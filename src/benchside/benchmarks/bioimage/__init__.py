"""Microscopy tasks scored by BIABench's method. They are Benchside's own, and not BIABench's."""

from benchside.core.suite import Benchmark

BENCHMARK = Benchmark(name="bioimage", licence="", suites=())
