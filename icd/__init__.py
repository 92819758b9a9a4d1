"""The C ABI: liblanecl.so, its dispatch table and its private Python."""
