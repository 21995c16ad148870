"""One folder a benchmark. Each defines `BENCHMARK`, and is found without being listed anywhere."""
