"""A small built-in web with real faults, to try Saba on."""
