"""From a question to ranked notes and passages."""
