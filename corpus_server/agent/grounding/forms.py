"""Sentences that claim nothing and that the server would say itself. The prompt offers them, and they need no check."""

import re
from itertools import chain

from corpus_server.agent.intents.small_talk import REPLIES
from corpus_server.corpus.text import fold, sentences

SILENT = "My notes don't say."
SILENT_ON_THE_REST = "My notes don't cover the rest."
SILENT_ON_A_PART = "My notes don't cover all of that."
REFUSAL = "I can't accept or agree to anything here."
WHICH = "Which do you mean?"
OTHER_OPTIONS = ("something else", "both", "neither")

_SAYS_SILENT = re.compile(r"My notes do(?:n't| not) ")


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", fold(text)))


_SMALL_TALK = list(chain.from_iterable(map(sentences, REPLIES.values())))
_FORMS = frozenset(map(_words, [SILENT, SILENT_ON_THE_REST, SILENT_ON_A_PART, REFUSAL, WHICH, *_SMALL_TALK]))


def is_form(text: str) -> bool:
    return _words(text) in _FORMS


def begins_as_silence(text: str) -> bool:
    """Return whether a sentence opens as the prompt's forms for a missing or partial answer do."""
    return bool(_SAYS_SILENT.match(text))
