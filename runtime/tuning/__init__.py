"""Builds faster variants of hot kernels, and chooses among them. docs/tuning.md says how."""
