"""What a queue can be asked to do."""
