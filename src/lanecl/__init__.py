"""An OpenCL 3.0 driver for the host CPU."""

__version__ = "0.1.0"
