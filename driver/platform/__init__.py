"""The platform, its devices and contexts."""
