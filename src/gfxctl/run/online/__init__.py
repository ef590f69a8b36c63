"""`recommend --online`."""
