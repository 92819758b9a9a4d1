"""From a scalar kernel to machine code, with a folder for each kind of device."""
