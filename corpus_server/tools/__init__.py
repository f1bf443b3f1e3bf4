"""The eight tools: their handlers and results, and the host's side of the sandbox."""
