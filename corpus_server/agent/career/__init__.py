"""The questions that the profile answers."""
