"""What is installed on a machine: ROCm, its packages, Vulkan's drivers and services."""
