"""Entry points of extensions."""
