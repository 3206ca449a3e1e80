"""An `evaluate` metric per benchmark, each in the folder shape that `evaluate` uses."""
