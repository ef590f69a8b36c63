"""What holds other files: archives, packages and container images."""
