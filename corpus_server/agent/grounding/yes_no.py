"""What an opening "Yes" or "No" says, which lies in the visitor's question."""

import re

from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.tokens import read
from corpus_server.corpus.text import sentences

# "Yes" or "no" in the languages that askme reads, set off by punctuation near a sentence's start.
_PARTICLE = re.compile(
    r"(?i)^(?:[^.!?]{0,20}[,:] )?[¡\W]*"
    r"(?:yes|no|ja|nein|doch|nee|nej|nei|s[íì]|sim|não|oui|non|да|нет|evet|hayır|是的?|不是?|对|はい|いいえ)"
    r"(?: ?[,.!:;—–，。、]|$)"
)
_FIRST_CLAUSE = re.compile(r"[^,.!:;—–]*")
_MAX_ELLIPTICAL_WORDS = 3
# "Have you ever used Kafka?": the verb, and the rest.
_TO_THE_OWNER = re.compile(r"(?i)\W*(do|did|have|are|were|can|could|would|will) you (?:ever )?(.+?)\W*$")
_AS_I = {"do": "I", "are": "I am", "were": "I was"}
_MINE = {"your": "my", "yourself": "myself", "you": "I", "any": "some"}


def answers_yes_or_no(text: str, *, opens: bool) -> bool:
    """Return whether a sentence says something that only the question completes.

    An answer's opening can do so with no particle, as in "I do." or "It seems not.".
    """
    if speech.YES.match(text) or speech.NO.match(text) or _PARTICLE.match(text):
        return True
    clause = _FIRST_CLAUSE.findall(text)[0]
    if not opens or not 0 < len(clause.split()) <= _MAX_ELLIPTICAL_WORDS:
        return False
    tokens = read(clause, "en")
    return not tokens or tokens[-1].kind == "negator" or tokens[0].text == "Not"


def last_question(message: str) -> str:
    """Return a message's last question, without a greeting or the visitor's own story before it."""
    parts = sentences(message)
    return next((part for part in reversed(parts) if "?" in part), "".join(parts[-1:]))


def affirmed(question: str) -> str:
    """Return a question as the owner's statement: "I have used Kafka." for "Have you ever used Kafka?".

    Return nothing if it is not put to the owner, or if it offers a choice.
    """
    match = _TO_THE_OWNER.match(question)
    if not match or " or " in question:
        return ""
    verb = match[1].lower()
    rest = re.sub(r"\w+", lambda word: _MINE.get(word[0].lower(), word[0]), match[2])
    return f"{_AS_I.get(verb, f'I {verb}')} {rest}."
