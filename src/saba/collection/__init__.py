"""The folder on disk and its commits."""
