"""HPSU: its records, their prompts and audio, and HPSC."""
