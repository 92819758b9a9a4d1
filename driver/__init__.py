"""The OpenCL API: handles, validation and error codes, a module per chapter."""
