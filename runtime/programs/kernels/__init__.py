"""The OpenCL C of the built-in kernels."""
