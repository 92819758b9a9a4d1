"""Lanes within one work-item: a loop's iterations stand where neighbouring work-items would."""
