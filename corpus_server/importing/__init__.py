"""PDF, Word, HTML and feeds to draft notes. The libraries that read them run only in a confined process."""
