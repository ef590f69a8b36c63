"""The installed libraries and runtime, and whether their code runs on a GPU."""
