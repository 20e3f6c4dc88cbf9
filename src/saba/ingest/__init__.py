"""Archives and logs into a collection."""
