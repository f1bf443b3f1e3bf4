"""A git repository as the source of the notes."""
