"""Backing a site up, restoring it, and exporting what it has stored."""
