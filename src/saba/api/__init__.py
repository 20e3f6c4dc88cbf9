"""The verbs of the command line in typed Python, one to a module. Import them from `saba`."""
