"""Queues, events and kernel launches."""
