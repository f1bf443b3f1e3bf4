"""The record of the owner: who they are, their jobs and their education, and how far each is known."""
