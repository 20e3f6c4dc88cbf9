"""Corpora, labelling, fitting and evaluation of page models."""
