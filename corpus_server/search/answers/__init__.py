"""From ranked notes to the sentences that answer."""
