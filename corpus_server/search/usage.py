"""How words are used in a language at large."""

from functools import cache

import wordfreq

from corpus_server.corpus.text import fold
from corpus_server.search.languages import analyse

# Words that say how a visitor asks, not what about. Other languages rely on word frequency alone.
_FILLER = """
    hi hello hey please thanks thank tell explain describe wonder curious ask question think thought opinion
    view feel honest honestly actually really basically exactly ever anything something anyone someone thing
    stuff kind sort bit lot would could might may must shall let u ur im ive id whats hows dont doesnt isnt
    wont cant arent didnt youre youve youd like know mean make take get go say seem want need advice tip
    simple simply term plain quick briefly idea deal even still also much many one way else whether maybe
"""


@cache
def frequencies(language: str) -> dict[str, float]:
    found: dict[str, float] = wordfreq.get_frequency_dict("nb" if language == "no" else language, "small")
    return found


def frequency_of(word: str, language: str) -> float:
    """0 for a word rarer than one in a million."""
    return frequencies(language).get(fold(word), 0.0)


@cache
def filler() -> frozenset[str]:
    return frozenset(analyse(_FILLER, "en").split())
