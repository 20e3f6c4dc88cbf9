"""Is a page alive? The page model, site evidence and history. No I/O but loading a model."""
