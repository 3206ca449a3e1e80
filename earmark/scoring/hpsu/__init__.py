"""HPSU: four rules per row, the mean over tasks, and the effect of misleading prompts."""
