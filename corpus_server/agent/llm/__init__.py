"""The answer that a provider words."""
