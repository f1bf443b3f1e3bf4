"""From a question to a checked, cited answer. Knows nothing of HTTP."""
