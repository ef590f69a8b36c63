"""What a file says about GPUs: its lists, tests and tables."""
