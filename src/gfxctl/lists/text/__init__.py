"""A project's files as text: their comments, brackets, blocks and runs of targets."""
