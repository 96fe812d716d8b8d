# The wheel's name and the `tql version` of the binary in it both come from here.
__version__ = "1.0.0"
