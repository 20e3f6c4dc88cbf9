"""The loop of `saba label`, and its web page."""
