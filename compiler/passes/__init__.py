"""Rewrites of a function, from one work-item's code to that of many."""
