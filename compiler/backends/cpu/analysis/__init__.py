"""Facts about a function that only a CPU needs."""
