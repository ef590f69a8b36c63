"""What doctor examines: a machine, its Python environment, its programs and their libraries."""
