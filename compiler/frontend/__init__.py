"""Source, SPIR-V or SPIR to scalar LLVM IR with the built-ins linked in."""
