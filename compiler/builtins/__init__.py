"""The built-in functions, in OpenCL C, by chapter of the specification."""
