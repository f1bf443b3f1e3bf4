"""Writing the owner's own files."""
