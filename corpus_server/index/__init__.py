"""What is derived from the notes so that they can be searched."""
