"""Capture to Visit."""
