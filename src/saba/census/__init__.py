"""Rows to numbers, one module for each section of the report."""
