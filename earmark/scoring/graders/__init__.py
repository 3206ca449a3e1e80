"""The graders that benchmarks share."""
