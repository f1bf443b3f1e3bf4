"""Dates, pictures, lists and quotations as other people's sites have them."""

import pytest

from corpus_server.access.scope import Audience
from corpus_server.corpus.text import sentences
from corpus_server.tools.excerpts import excerpt_of


@pytest.mark.parametrize("file", [{"20131029-title.md": "A."}, {"a.md": "---\nauthorDate: 2013-10-29\n---\nA."}])
def test_a_post_has_its_date(public_of, file):
    assert [note.meta.date for note in public_of(file).notes.values()] == ["2013-10-29"]


@pytest.mark.parametrize(
    "source", ["Notice\n: One month", "Notice\n\n: One month", "<dl><dt>Notice</dt><dd>One month</dd></dl>"]
)
def test_a_term_stays_with_its_value(public_of, source):
    assert [block.text for block in public_of({"a.md": source}).notes["a"].blocks] == ["Notice: One month"]


def test_no_sentence_ends_inside_a_quotation():
    assert len(sentences('She said "Stop. Think again." and we did. Then we left.')) == 2


@pytest.mark.parametrize(
    ("source", "speaker"),
    [
        ("> Ada is the best.\n> — Kai Berg, Orrery", "Kai Berg, Orrery"),
        ("> Ada is the best.\n\n— Kai Berg", "Kai Berg"),
        ("## Abstract\n\n> We measured sleep on night wards.", ""),
        ("> I have run Kafka for years.", "an unnamed source"),
    ],
)
def test_a_block_quotation_is_given_to_whom_the_lines_say(library_of, source, speaker):
    scope = library_of({"a.md": source}).scope(Audience())
    assert excerpt_of(scope, scope.collection.notes["a"], 0, "en").speaker == speaker


@pytest.mark.parametrize(
    "note",
    [
        "---\ncover:\n  alt: A hive\n  image: x.png\n---\nA.",
        "---\nimage: '@assets/x.png'\n---\nA.",
        "![](@assets/x.png)",
    ],
)
def test_a_cover_or_an_aliased_picture_is_found(public_of, note):
    public = public_of({"astro.config.mjs": "", "src/content/a.md": note, "src/assets/x.png": "x"})
    assert list(public.files) == ["src/assets/x.png"]


def test_a_cover_with_no_picture_is_no_link(public_of):
    assert public_of({"a.md": "---\ncover:\n  relative: false\n  alt: A hive\n---\nA."}).notes["a"].links == ()
