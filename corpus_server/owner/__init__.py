"""The owner: signing in, the gaps in the notes, and looking after the stored data."""
