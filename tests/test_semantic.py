import subprocess
import sys

from harness import Site, eventually

NOTES = {
    "cat.md": "Fathom, my grey kitten, sleeps on the keyboard.",
    "tax.md": "Invoices are due quarterly.",
    "dog.md": "---\nprivate: true\n---\nMy puppy is an animal companion.",
}


def test_meaning_finds_what_words_miss_within_the_same_scope(tmp_path):
    site = Site(tmp_path, NOTES)
    with site.serving(SEMANTIC="true"):
        eventually(lambda: "Embedded 3 notes" in site.log, 60)
        found = site.public.found("Do you have pets?")
    assert found[0] == "cat"
    assert "dog" not in found
    assert (site.data / "embeddings.db").exists()


def test_the_core_imports_neither_the_extra_nor_a_providers_sdk():
    script = (
        "import sys, corpus_server.app; sys.exit(bool({'onnxruntime', 'anthropic', 'openai'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
