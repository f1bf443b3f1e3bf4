"""`ui://` cards: how an MCP host that shows apps draws a tool's result."""

from importlib import resources

HITS = "ui://askme/hits"
LISTING = "ui://askme/listing"
CARDS = {"corpus_search": HITS, "corpus_list": LISTING}
MIME_TYPE = "text/html;profile=mcp-app"
# Read now, because a confined process can open no file of the project.
PAGE = resources.files(__package__).joinpath("card.html").read_text(encoding="utf-8")
