"""Questions that are about the site, the conversation or reaching the owner."""
