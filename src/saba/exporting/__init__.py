"""Corpora, tables, graphs and indexes out of a collection."""
