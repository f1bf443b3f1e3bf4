"""The pages that a visitor reads, and what they load."""
