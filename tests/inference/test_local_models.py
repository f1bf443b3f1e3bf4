"""Fetching the local models, going on without them, and keeping their vectors in step."""

import asyncio
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import onnx
from harness import MODELS, Site, eventually, signed_in, write
from model_hub import folder_with

from corpus_server.index import meaning
from corpus_server.index.vectors import VectorTable
from corpus_server.inference.catalogue import EMBEDDER, ENTAILER, RERANKER, RETRIEVER
from corpus_server.inference.store import ModelStore
from corpus_server.settings import Settings
from corpus_server.site import open_site

NOTES = {
    "cat.md": "Fathom, my grey kitten, sleeps on the keyboard.",
    "tax.md": "Invoices are due quarterly.",
    "dog.md": "---\nprivate: true\n---\nMy puppy is an animal companion.",
}
BY_MEANING = "A siamese or a dachshund?"


def test_it_serves_by_words_while_fetching_and_says_so_when_the_download_is_damaged(tmp_path, hub):
    site = Site(tmp_path, NOTES)
    settings = MODELS | {"MODELS_DIR": tmp_path / "models"}
    with site.serving(wait_for_models=False, **settings):
        eventually(lambda: hub.asked)
        assert site.public.get("/healthz").json()["models"] == "loading"
        assert site.public.found("invoices") == ["tax"]
        hub.may_answer.set()
        assert site.settled() == "off"
        assert "quarterly" in site.public.ask("When are invoices due?")["content"]
        assert "the download is damaged" in site.log
        assert "go by words alone" in signed_in(site).get("/admin").text
    assert "MEND  models" in site.run("doctor", **settings).stdout
    assert not any("invoice" in path.lower() for path in hub.asked)
    assert [place for place in (tmp_path / "models").iterdir() if place.is_dir()] == []


def test_without_the_largest_model_the_others_are_still_used(tmp_path, hub):
    hub.status = 404
    hub.may_answer.set()
    store = folder_with(tmp_path, EMBEDDER, RETRIEVER, RERANKER)
    done = Site(tmp_path, NOTES).run("ask", "Do you have any pets?", MODELS_DIR=store.folder, **MODELS)
    assert "Fathom" in done.stdout
    assert f"{ENTAILER.name} could not be fetched" in done.stderr


def test_switched_off_it_fetches_nothing(tmp_path, hub):
    with Site(tmp_path, NOTES).serving(SEMANTIC="true", MODELS_DIR=tmp_path / "models") as site:
        assert site.settled() == "off"
        assert site.public.found(BY_MEANING) == []
    assert "local_models is false" in site.run("setup", "models").stderr
    assert hub.asked == []
    assert not (tmp_path / "models").exists()


def test_a_model_that_was_damaged_on_disk_is_fetched_and_built_again(tmp_path):
    store = folder_with(tmp_path, EMBEDDER, ENTAILER, RETRIEVER)
    shutil.copytree(ModelStore("").place_of(RERANKER), store.place_of(RERANKER))
    os.truncate(store.place_of(RERANKER) / "model.onnx", 1000)
    assert not store.has(RERANKER)
    done = Site(tmp_path, {}).run("setup", "models", MODELS_DIR=store.folder, **MODELS)
    assert "damaged, and is fetched again" in done.stderr
    assert store.has(RERANKER)


def test_meaning_finds_what_words_miss_within_the_scope_and_follows_edits(tmp_path):
    site = Site(tmp_path, NOTES)
    write(site.data, {"embeddings.db": b"not a database" * 100})
    with site.serving(**MODELS):
        assert site.public.found(BY_MEANING) == ["cat"]
        write(site.notes, {"boat.md": "I sail a wooden dinghy."})
        eventually(lambda: site.public.found("A yacht or a canoe?")[:1] == ["boat"])


def test_an_owners_own_embedding_model_is_used_and_vectors_are_kept_only_for_text_that_exists(tmp_path):
    store = folder_with(tmp_path, ENTAILER, RERANKER)
    built = ModelStore("").place_of(EMBEDDER)
    write(tmp_path / "own", {"onnx/model.onnx": onnx.load(built / "model.onnx").SerializeToString()})
    shutil.copy(built / "tokenizer.json", tmp_path / "own")
    site = Site(tmp_path, NOTES)
    settings = MODELS | {"MODELS_DIR": store.folder, "SEMANTIC": "true", "SEMANTIC_MODEL": "own"}
    assert "Fathom" in site.json("ask", "Do you have any pets?", **settings)["content"]
    assert not store.has(EMBEDDER)
    (site.notes / "dog.md").unlink()
    site.json("ask", "Invoices?", **settings)
    with closing(sqlite3.connect(site.data / "embeddings.db")) as cache:
        assert cache.execute("SELECT count(*) FROM passages").fetchone() == (2,)


def test_the_core_imports_neither_the_models_runtime_nor_a_providers_sdk():
    heavy = {"onnxruntime", "onnx", "huggingface_hub", "anthropic", "openai"}
    script = f"import sys, corpus_server.app; sys.exit(bool({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_models_runtime_reports_nothing_to_its_maker(tmp_path):
    """Left to itself, it keeps a device id and a queue of reports in the home folder."""
    script = "import corpus_server.inference.networks"
    subprocess.run([sys.executable, "-B", "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.rglob("*")) == []


def test_notes_are_put_to_use_as_they_are_embedded_and_those_about_the_owner_come_first(tmp_path, monkeypatch):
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
