"""The C/C++ header and the Python module that `gfxctl header` writes."""
