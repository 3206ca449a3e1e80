"""Pure scoring rules: rows with predictions to verdicts, and verdicts to figures."""
