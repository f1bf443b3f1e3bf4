"""From a Note to HTML."""
