"""The lanecl command."""
