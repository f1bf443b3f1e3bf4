"""The notes, roles and settings as they are now, and how they follow a folder or a repository."""
