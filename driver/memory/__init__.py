"""Buffers, images, samplers and shared virtual memory."""
