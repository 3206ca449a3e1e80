"""The Machine Hearing Benchmark: metadata, signals, WAV conversion and reconstruction."""
