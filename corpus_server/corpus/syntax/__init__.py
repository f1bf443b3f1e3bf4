"""Obsidian's Markdown, as markdown-it-py plugins."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from corpus_server.corpus.syntax.angles import angles_plugin
from corpus_server.corpus.syntax.blocks import blocks_plugin
from corpus_server.corpus.syntax.comments import comments_plugin, cut_comments
from corpus_server.corpus.syntax.marks import marks_plugin
from corpus_server.corpus.syntax.maths import maths_plugin
from corpus_server.corpus.syntax.wikilinks import wikilinks_plugin

MAX_NESTING = 60


def _base(*, html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html, "maxNesting": MAX_NESTING, "xhtmlOut": False})
    return parser.enable(["table", "strikethrough"]).use(footnote_plugin)


_blocks = _base(html=False)
markdown = (
    _base(html=True)
    .use(comments_plugin, _blocks)
    .use(angles_plugin)
    .use(wikilinks_plugin)
    .use(maths_plugin)
    .use(marks_plugin)
    .use(blocks_plugin)
    .use(deflist_plugin)
)


def without_comments(source: str) -> str:
    """Return a text without its comments, and with as many lines as before."""
    return cut_comments(source, _blocks)


def blocks_of(source: str) -> list[Token]:
    """Return a text's block-level tokens.

    HTML is read as plain text, since its blocks would swallow a heading or a quote that follows too closely.
    """
    tokens: list[Token] = []
    _blocks.block.parse(source, _blocks, {}, tokens)
    return tokens
