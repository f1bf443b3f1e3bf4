"""The answer that needs no provider: the owner's own sentences."""
