"""The graphs that askme builds, against what PyTorch gives for the same published weights."""

import asyncio
from contextlib import closing

import pytest

from corpus_server.inference.models import LocalModels
from corpus_server.settings import Settings

QUESTION = "Where did Zoë live?"
LONG = (
    "She lived in Tromsø until 2019, and then moved south. "
    + "The winters were long and the ferries were often late. " * 8
)
FLAT = "Zoë has a flat in Lisbon."
KILN = "The kiln cracks above 1200 degrees."


@pytest.fixture(scope="module")
def networks():
    with closing(LocalModels(Settings())) as models:
        asyncio.run(models.load())
        assert models.problem == ""
        yield models.networks


def test_the_embedder_matches_its_reference(networks):
    question, *texts = networks.embedder.embed([QUESTION, LONG, FLAT, KILN])
    assert [text @ question for text in texts] == pytest.approx([0.404, 0.598, 0.066], abs=0.03)
    assert question[:6] == pytest.approx([0.03, -0.012, 0.023, -0.017, -0.031, 0.017], abs=0.02)


def test_the_adapted_retriever_matches_its_reference(networks):
    question, *texts = networks.retriever.embed([QUESTION, LONG, FLAT, KILN])
    assert [text @ question for text in texts] == pytest.approx([0.29, 0.61, 0.01], abs=0.04)


def test_the_adapted_reranker_matches_its_reference(networks):
    assert networks.reranker.score(QUESTION, [LONG, FLAT, KILN]) == pytest.approx([-3.5, -0.6, -9.0], abs=0.5)


def test_a_text_past_the_limit_is_cut(networks):
    assert networks.reranker.score(QUESTION * 50, [LONG * 5]) == networks.reranker.score(QUESTION * 50, [LONG * 6])


def test_the_entailer_matches_its_reference(entailer):
    claims = ["Zoë lived in Tromsø.", "Zoë never lived in Tromsø.", "Zoë likes ferries."]
    assert [entailer.entails(f"Zoë: {LONG}", claim) for claim in claims] == pytest.approx([5.5, -9.4, -2.8], abs=0.8)
