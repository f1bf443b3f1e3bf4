"""What was hidden stays hidden: the memory of where each note was, and what is held back after it has moved."""
