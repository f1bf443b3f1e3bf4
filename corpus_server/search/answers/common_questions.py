"""The words in which notes tend to answer a common question."""

import tomllib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corpus_server.index.languages import WORD
from corpus_server.index.vectors import Floats
from corpus_server.search.query import Query

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

MIN_SIMILARITY = 0.62
_ENTRIES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_HINT_OF = {question: hint for hint, questions in _ENTRIES.items() for question in questions}


@lru_cache(maxsize=1)
def _vectors(embedder: "Embedder") -> Floats:
    return embedder.embed(list(_HINT_OF))


def hint_for(query: Query, embedder: "Embedder") -> str:
    """Empty for any other question. It guides the search, and is never shown or taken for evidence."""
    # A name outweighs the rest: "Why did you leave Acme?" is known only without it.
    names = {concept.word for concept in query.concepts if concept.name and concept.found}
    nameless = WORD.sub(lambda word: "" if word[0] in names else word[0], query.text)
    wordings = dict.fromkeys([query.text, nameless])
    similarities = np.max([_vectors(embedder) @ embedder.embed_question(wording) for wording in wordings], axis=0)
    return list(_HINT_OF.values())[similarities.argmax()] if similarities.max() >= MIN_SIMILARITY else ""
