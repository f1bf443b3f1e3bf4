"""Citation markers, such as [1], in an answer's Markdown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from corpus_server.agent import markers

MARKUP = st.lists(st.sampled_from([*"[]`*_\\.!\n 12a>#-<&;(", "[1]", "```", "A b. ", "1. "]), max_size=20).map("".join)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("a [2, 5]", [2, 5]),
        ("a [2][5]", [2, 5]),
        ("[1-3]", [1, 2, 3]),
        ("`a[0]`", []),
        ("```\na[0]\n```", []),
        (r"\[1\]", []),
    ],
)
def test_markers_are_read_outside_code(text, numbers):
    assert markers.cited(text) == numbers


@given(MARKUP)
def test_escaped_text_has_no_markers(text):
    assert markers.cited(markers.as_text(text)) == []


@given(MARKUP)
def test_escaped_text_reads_as_written(text):
    shown = ""
    for token in MarkdownIt().parse(markers.as_text(text)):
        shown += "".join(child.content for child in token.children or ())
    assert shown == " ".join(text.split())
