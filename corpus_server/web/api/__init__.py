"""What programs and the pages' own scripts call."""
