"""A CV that is kept as data, such as JSON Resume, YAML or BibTeX, and the note that is made of it."""
