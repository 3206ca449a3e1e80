"""The types that every other package speaks in: Benchmark, Example, Reply, Verdict, Metric and Result."""
