"""Prepared answers: questions that were written ahead of time, as an index into the owner's own words."""
