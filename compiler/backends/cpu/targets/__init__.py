"""What the CPU back end knows of each architecture."""
