"""Actions that the owner connects to another service."""
