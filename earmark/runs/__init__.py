"""Running a model over a benchmark, into a folder that can be resumed and that views read."""
