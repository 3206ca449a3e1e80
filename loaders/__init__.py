"""Source files to typed rows. Nothing here imports `datasets` or `evaluate`."""
