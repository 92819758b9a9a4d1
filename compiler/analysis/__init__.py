"""Facts about a function. Nothing here changes one."""
