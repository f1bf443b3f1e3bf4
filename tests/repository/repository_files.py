"""Files that the tests commit."""

from harness import ALL

LINES = "One.\r\n\r\nTwo.\r\n\r\nThree.\r\n"
DENYING = {"roles/public.toml": ALL + '\ndeny = ["journal"]\n'}
INTO_NOTES = {"a.md": None, "journal/b.md": None, "notes/a.md": LINES, "notes/journal/b.md": "Secret."}
