"""The interface of a device, and each kind that implements it."""
