"""Obsidian's Markdown, as markdown-it-py plugins."""

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from corpus_server.corpus.syntax.blocks import blocks_plugin
from corpus_server.corpus.syntax.comments import comments_plugin
from corpus_server.corpus.syntax.marks import marks_plugin
from corpus_server.corpus.syntax.maths import maths_plugin
from corpus_server.corpus.syntax.wikilinks import wikilinks_plugin

MAX_NESTING = 60


def _base(*, html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html, "maxNesting": MAX_NESTING, "xhtmlOut": False})
    return parser.enable(["table", "strikethrough"]).use(footnote_plugin)


markdown = (
    _base(html=True)
    .use(comments_plugin, _base(html=False))
    .use(wikilinks_plugin)
    .use(maths_plugin)
    .use(marks_plugin)
    .use(blocks_plugin)
)
