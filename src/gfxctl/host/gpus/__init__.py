"""A machine's GPUs, as the kernel shows them and as the runtime's variables change them."""
