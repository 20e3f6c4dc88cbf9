"""Links to verdicts."""
