"""Turns one work-item's masked code into vector code for a tile of work-items."""
