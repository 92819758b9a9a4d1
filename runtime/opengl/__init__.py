"""Sharing buffers and images with OpenGL. Nothing here is imported until a program asks."""
