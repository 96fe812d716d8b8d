"""Sets up, times and reports the benchmarks. It needs only the standard library."""
