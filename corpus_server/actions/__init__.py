"""From a conversation to the person: messages, requests for access, and calls. No model decides here."""
