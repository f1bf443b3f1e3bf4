"""Meilisearch as a source of candidates."""
