"""Python environments and the PyTorch in them, read from files alone."""
