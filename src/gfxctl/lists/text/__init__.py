"""A project's files as text: their comments, brackets, blocks, and names and runs of targets."""
