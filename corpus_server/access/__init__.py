"""Who sees what: roles, invites, and the Scope that every read of the notes goes through."""
