"""Cutting a model's stream into sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_server.agent.llm.sentences import SentenceStream, split_sentences

BITS = st.lists(st.sampled_from([*"[]`*_\\.!\n 12a>#-<&;(", "[1]", "```", "A b. ", "1. "]), max_size=20).map("".join)


@pytest.mark.parametrize(
    "sentence",
    [
        'Ann said: "The calmest manager. She notices things." [1] ',
        "Ann said: “We paid her. Still the best money we spent” [1]. ",
        "Ann said 'It's done. Go home.' [1] ",
        "Sie sagte: „Es ist fertig. Geh heim.“ [1] ",
        'Ann said: "One line.\nAnd another." [1] ',
        'It has a 13" screen [1]. ',
        "The '90s were my parents' years [1]. ",
    ],
)
def test_the_splitter_never_cuts_inside_quotation_marks(sentence):
    stream = SentenceStream()
    streamed = []
    for letter in f"{sentence}I agree [2].":
        streamed += stream.feed(letter)
    assert [*streamed, *stream.finish(cut=False)] == [sentence, "I agree [2]."]


@given(BITS)
def test_splitting_into_sentences_loses_nothing(text):
    assert "".join(split_sentences(text)) == text
