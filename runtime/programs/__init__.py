"""Builds, the compiler's client, the cache and program binaries."""
