"""The published posts of a saved RSS or Atom feed, or of WordPress's export."""

import io
import re
import time
import xml.sax.expatreader  # noqa: F401  (it may need a system library, which the confined process cannot load)
from html import escape
from typing import Any

import feedparser
from bs4 import BeautifulSoup

from corpus_server.corpus.text import counted
from corpus_server.importing.document import MAX_POSTS, Contents, Document, RefusedFileError
from corpus_server.importing.webpage import markdown_of

_CLOSED = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")  # the tag that ends a whole feed
# The link with which a teaser ends.
_ONWARD = re.compile(r"(?i)(?:continue|keep) reading|read (?:more|on|the rest)")
NAMED_TEASERS = 5  # the owner is told the titles of this many, and the number of the rest
_SHORTCODE = re.compile(r"\[/?(?:caption|gallery|embed|audio|video)\b[^\]]*\]")  # WordPress's own
# Shortcodes whose text WordPress's plugins show to members alone.
_FOR_MEMBERS = re.compile(r"(?is)\[((?:private|restrict|member|protect|hid[de]|passster)[\w-]*)[^\]]*\].*?\[/\1\]")


def read(content: bytes) -> Contents:
    """Return a feed's whole, published posts, and say which teasers and other items were left out."""
    # feedparser is given a stream, since it would take bytes for an address or a file's name.
    # The HTML is not sanitised, since its styles tell which text is hidden.
    feed = feedparser.parse(io.BytesIO(content), sanitize_html=False)
    if not feed.get("version"):
        raise RefusedFileError("it is not an RSS or Atom feed")
    if feed.bozo and not _CLOSED.search(content):  # `bozo` is feedparser's word for malformed
        raise RefusedFileError("it is damaged: the feed breaks off before its end")
    if len(feed.entries) > MAX_POSTS:
        raise RefusedFileError(f"it passes the limit of {MAX_POSTS} posts")
    teasers = [entry for entry in feed.entries if _is_teaser(entry)]
    published = [entry for entry in feed.entries if _is_published(entry) and entry not in teasers]
    has_several_authors = len(set(map(_author, published))) > 1
    posts = []
    for entry in published:
        author = _author(entry) if has_several_authors else ""
        post = _post(entry, author)
        if post.markdown:
            posts.append(post)
    if not posts and teasers:
        raise RefusedFileError("it has only teasers of its posts")
    if not posts:
        raise RefusedFileError("it has no published post with any text")
    others = len(feed.entries) - len(posts) - len(teasers)
    left_out = [f"“{entry.get('title', '')[:100]}”, of which it has only a teaser" for entry in teasers[:NAMED_TEASERS]]
    if len(teasers) > NAMED_TEASERS:
        left_out.append(f"{len(teasers) - NAMED_TEASERS} more teasers")
    if others:
        left_out.append(counted(others, "unpublished or empty item"))
    return Contents(posts, "; ".join(left_out))


def _is_teaser(entry: Any) -> bool:
    """Return whether the feed has only a post's opening, which ends in a link to the rest or breaks off."""
    body = _longest_text(entry)
    page = BeautifulSoup(f"<div>{_html(body)}</div>", "lxml")
    text = page.get_text(" ", strip=True)
    onward = [link.get_text(" ", strip=True) for link in page.select("a") if link.get("href") == entry.get("link")]
    return text.endswith(("[…]", "[...]")) or any(
        label and text.endswith(label) and _ONWARD.match(label) for label in onward
    )


def _is_published(entry: Any) -> bool:
    """Return whether an entry is a published post, by the marks of WordPress, Blogger and Atom itself."""
    kinds = [entry.get(key, "post").lower() for key in ("wp_post_type", "blogger_type")]
    kinds += re.findall(r"/kind#(\w+)", " ".join(str(tag.term) for tag in entry.get("tags", ())))
    is_post = set(kinds) <= {"post", "page"} and "thr_in-reply-to" not in entry
    is_live = entry.get("wp_status", "publish") == "publish" and entry.get("blogger_status", "LIVE") == "LIVE"
    return is_post and is_live and entry.get("app_draft") != "yes" and not entry.get("wp_post_password")


def _author(entry: Any) -> str:
    return str(entry.get("author_detail", {}).get("name", ""))


def _longest_text(entry: Any) -> Any:
    return max(entry.get("content", []), key=lambda content: len(content.value), default=entry.get("summary_detail"))


def _post(entry: Any, author: str) -> Document:
    body = _longest_text(entry)
    html = _SHORTCODE.sub("", _FOR_MEMBERS.sub("", _html(body)))
    if not re.search(r"<p[\s>]", html):  # WordPress keeps paragraphs as blank lines
        html = re.sub(r"(?s)(<pre\b.*?</pre>)|\n\s*\n", lambda found: found[1] or "<p>", f"<p>{html}")
    title = BeautifulSoup(f"<p>{_html(entry.get('title_detail'))}", "lxml").get_text().strip()
    # `dict.get` goes round feedparser's own `get`, which falls back on the published date with a warning.
    published = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    return Document(
        markdown=markdown_of(BeautifulSoup(html, "lxml"))[0],
        title=title,
        date=time.strftime("%Y-%m-%d", published) if published else "",
        author=author,
        address=entry.get("link", ""),
        post_id=entry.get("id") or f"{title} {entry.get('link') or html}",
    )


def _html(text: Any) -> str:
    if not text:
        return ""
    if text.type == "text/plain":
        return escape(text.value)
    return str(text.value)
