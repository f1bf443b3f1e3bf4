"""Drawing TikZ on the server."""

import asyncio

import pytest

from corpus_server.web import diagrams
from corpus_server.web.diagrams import Diagrams

CIRCLE = r"\begin{tikzpicture}\draw (0,0) circle (1);\end{tikzpicture}"


def circle_from(drawer):
    return asyncio.run(drawer.tikz("circle", CIRCLE))


@pytest.fixture
def timed_out(tmp_path, monkeypatch):
    """A drawer that was given no time for the circle."""
    drawer = Diagrams(tmp_path)
    with monkeypatch.context() as hurried:
        hurried.setattr(diagrams, "TIKZ_SECONDS", 0.001)
        assert circle_from(drawer) == b""
    return drawer


def test_a_diagram_that_timed_out_is_not_tried_again_at_once(timed_out):
    assert circle_from(timed_out) == b""


def test_a_diagram_that_timed_out_is_drawn_after_a_restart(timed_out, tmp_path):
    assert b"<svg" in circle_from(Diagrams(tmp_path))
