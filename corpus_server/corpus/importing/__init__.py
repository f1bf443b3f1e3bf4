"""PDF, Word, HTML and feeds to Markdown. The libraries that read them run only in a confined process."""

IMPORTABLE = (".pdf", ".docx", ".html", ".htm", ".rss", ".atom")
