"""Whether two questions with the same telling words are the same."""

import pytest

from corpus_server.search.answers.same_question import Questions


@pytest.mark.parametrize(
    ("asked", "other", "chance"),
    [
        ("What did you do before Google?", "What did you do after Google?", 0),
        ("Why do you use Python?", "Why don’t you use Python?", 0),
        ("Will you relocate to London?", "Will you relocate from London?", 0),
        ("Why don't you use Python?", "why do you not use python", 1),
        ("Have you used Python?", "Any Python experience?", 1),
    ],
)
def test_a_small_word_can_make_another_question(asked, other, chance):
    assert Questions(None, None).chance(asked, other) == chance
