"""What follows from many rows: final verdicts, duplicates, ranks, freshness."""
