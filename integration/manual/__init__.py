"""Runs the examples in the manual: each page's in order, in a folder that has the files they name."""
