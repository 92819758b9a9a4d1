"""Our SSA form: LLVM's instructions as Python objects that passes can edit."""
