import sqlite3
import subprocess
import sys
from contextlib import closing

from harness import Site, eventually

NOTES = {
    "cat.md": "Fathom, my grey kitten, sleeps on the keyboard.",
    "tax.md": "Invoices are due quarterly.",
    "dog.md": "---\nprivate: true\n---\nMy puppy is an animal companion.",
}


def test_meaning_finds_what_words_miss_within_the_same_scope(tmp_path):
    site = Site(tmp_path, NOTES)
    assert site.json("ask", "A siamese or a dachshund?")["nearest"] == []
    with site.serving(SEMANTIC="true"):
        eventually(lambda: "Embedded 3 notes" in site.log, 60)
        found = site.public.found("A siamese or a dachshund?")
    assert found[0] == "cat"
    assert "dog" not in found


def test_embeddings_are_kept_only_for_text_that_still_exists(tmp_path):
    site = Site(tmp_path, NOTES)
    site.json("ask", "Invoices?", SEMANTIC="true")
    (site.notes / "dog.md").unlink()
    site.json("ask", "Invoices?", SEMANTIC="true")
    with closing(sqlite3.connect(site.data / "embeddings.db")) as cache:
        assert cache.execute("SELECT count(*) FROM embeddings").fetchone() == (2,)


def test_the_core_imports_neither_the_extra_nor_a_providers_sdk():
    script = (
        "import sys, corpus_server.app; sys.exit(bool({'onnxruntime', 'anthropic', 'openai'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
