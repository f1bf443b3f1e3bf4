"""Files to notes, links and passages, and notes to HTML. Knows nothing of who is asking."""
