"""Buffers, images and shared memory."""
