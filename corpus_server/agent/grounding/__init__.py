"""The deterministic check that each sentence passes before a visitor sees it."""
