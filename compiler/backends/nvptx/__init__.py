"""The back end for NVIDIA's cards: a work-item is a thread, and the result is PTX."""
