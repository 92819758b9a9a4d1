"""From a scalar kernel to a shared object that runs work-groups."""
