"""Source to vector code, in a process of its own."""
