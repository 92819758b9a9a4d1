"""Programs, their builds, and kernels with their arguments."""
