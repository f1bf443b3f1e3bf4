"""The index of the notes' vectors."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import onnx
import pytest
from harness import MODELS, Site, eventually, write
from model_hub import folder_with

from corpus_server.index import meaning
from corpus_server.index.vectors import VectorTable
from corpus_server.inference.catalogue import EMBEDDER, ENTAILER, RERANKER
from corpus_server.inference.store import ModelStore
from corpus_server.settings import Settings
from corpus_server.site import open_site

NOTES = {
    "cat.md": "Fathom, my grey kitten, sleeps on the keyboard.",
    "tax.md": "Invoices are due quarterly.",
    "dog.md": "---\nprivate: true\n---\nMy puppy is an animal companion.",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A site that started with a damaged cache of vectors."""
    site = Site(tmp_path_factory.mktemp("site"), NOTES)
    write(site.data, {"embeddings.db": b"not a database" * 100})
    with site.serving(**MODELS):
        yield site


def test_meaning_finds_what_words_miss_within_the_scope(site):
    assert site.public.found("A siamese or a dachshund?") == ["cat"]


def test_a_new_note_is_found_by_its_meaning(site):
    write(site.notes, {"boat.md": "I sail a wooden dinghy."})
    eventually(lambda: site.public.found("A yacht or a canoe?")[:1] == ["boat"])


@pytest.fixture
def own_model(tmp_path):
    """The settings for an embedding model in a folder of the owner's."""
    store = folder_with(tmp_path, ENTAILER, RERANKER)
    built = ModelStore("").place_of(EMBEDDER)
    write(tmp_path / "own", {"onnx/model.onnx": onnx.load(built / "model.onnx").SerializeToString()})
    shutil.copy(built / "tokenizer.json", tmp_path / "own")
    return MODELS | {"MODELS_DIR": store.folder, "SEMANTIC": "true", "SEMANTIC_MODEL": "own"}


def test_an_owners_own_embedding_model_is_used(tmp_path, own_model):
    assert "Fathom" in Site(tmp_path, NOTES).json("ask", "Do you have any pets?", **own_model)["content"]
    assert not ModelStore(str(own_model["MODELS_DIR"])).has(EMBEDDER)


def test_vectors_are_kept_only_for_text_that_exists(tmp_path):
    site = Site(tmp_path, NOTES)
    site.json("ask", "Invoices?", **MODELS)
    (site.notes / "dog.md").unlink()
    site.json("ask", "Invoices?", **MODELS)
    with closing(sqlite3.connect(site.data / "embeddings.db")) as cache:
        assert cache.execute("SELECT count(*) FROM passages").fetchone() == (2,)


def test_notes_are_put_to_use_as_they_are_embedded_with_the_owners_own_pages_first(tmp_path, monkeypatch):
    site = Site(tmp_path, NOTES | {"about.md": "# About me\n\nI am a nurse in Leeds."})
    settings = Settings(notes=str(site.notes), roles=str(site.roles), data=str(site.data), search="sqlite")
    monkeypatch.setattr(meaning, "PUT_TO_USE_SECONDS", -1)
    tables = []

    def recorded(embedder, notes, earlier):
        tables.append(set(notes))
        return VectorTable(embedder, notes, earlier)

    monkeypatch.setattr(meaning, "VectorTable", recorded)

    async def digests():
        async with open_site(settings) as opened:
            return {path: note.digest for path, note in opened.library.vault.notes.items()}

    digest = asyncio.run(digests())
    assert tables[0] == {digest["about"]}
    assert tables[2] == {digest["about"], digest["cat"], digest["tax"]}
    assert tables[-1] == set(digest.values())
