"""NVIDIA cards as devices, through libcuda alone."""
