"""Rewrites that only a CPU needs, from one work-item's code to that of many."""
