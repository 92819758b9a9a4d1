"""The C side: the API's types, and what the native headers declare for Python."""

from lanecl.runtime._native import ffi, lib

__all__ = ["ffi", "lib"]
