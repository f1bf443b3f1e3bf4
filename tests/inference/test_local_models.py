"""Fetching the local models, going on without them, and keeping their vectors in step."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import MODELS, Site, eventually, signed_in
from model_hub import folder_with

from corpus_server.inference.catalogue import EMBEDDER, ENTAILER, RERANKER, RETRIEVER
from corpus_server.inference.store import ModelStore

NOTES = {
    "cat.md": "Fathom, my grey kitten, sleeps on the keyboard.",
    "tax.md": "Invoices are due quarterly.",
    "dog.md": "---\nprivate: true\n---\nMy puppy is an animal companion.",
}
BY_MEANING = "A siamese or a dachshund?"


@pytest.fixture
def fetching(tmp_path, hub):
    """A site that has asked the hub for its models. The hub waits for `may_answer`, and then sends wrong bytes."""
    with Site(tmp_path, NOTES).serving(wait_for_models=False, MODELS_DIR=tmp_path / "models", **MODELS) as site:
        eventually(lambda: hub.asked)
        yield site
        hub.may_answer.set()


@pytest.fixture
def damaged(fetching, hub):
    hub.may_answer.set()
    assert fetching.settled() == "off"
    return fetching


def test_while_fetching_it_serves_by_words(fetching):
    assert fetching.public.get("/healthz").json()["models"] == "loading"
    assert fetching.public.found("invoices") == ["tax"]


def test_after_a_damaged_download_it_goes_on_without_the_models(damaged, hub, tmp_path):
    assert "quarterly" in damaged.public.ask("When are invoices due?")["content"]
    assert "invoice" not in str(hub.asked).lower()
    assert [place for place in (tmp_path / "models").iterdir() if place.is_dir()] == []


def test_the_owner_is_told_of_a_damaged_download(damaged, tmp_path):
    assert "the download is damaged" in damaged.log
    assert "go by words alone" in signed_in(damaged).get("/admin").text
    assert "MEND  models" in damaged.run("doctor", MODELS_DIR=tmp_path / "models", **MODELS).stdout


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


def test_the_core_imports_neither_the_models_runtime_nor_a_providers_sdk():
    heavy = {"onnxruntime", "onnx", "huggingface_hub", "anthropic", "openai"}
    script = f"import sys, corpus_server.app; sys.exit(bool({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_models_runtime_reports_nothing_to_its_maker(tmp_path):
    """Left to itself, it keeps a device id and a queue of reports in the home folder."""
    script = "import corpus_server.inference.networks"
    subprocess.run([sys.executable, "-B", "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.rglob("*")) == []
