"""An OpenCL 3.1 driver for the host CPU."""

__version__ = "0.1.0"
