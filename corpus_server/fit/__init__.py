"""A job advert, set against the notes."""
