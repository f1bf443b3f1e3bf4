"""What a message is: a question for the notes, or one of the few things that the server answers in its own way."""

import re
import threading
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from rapidfuzz import fuzz, process

from corpus_server.agent.classifier import Classifier, kind_of_each
from corpus_server.corpus.text import fold
from corpus_server.index.languages import in_dictionary
from corpus_server.index.meaning import MeaningIndex
from corpus_server.settings import BuiltInAction

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

SmallTalk = Literal["greeting", "thanks", "farewell", "who", "machine"]
Intent = Literal[SmallTalk, BuiltInAction, "topics", "latest", "recap", "gist", "more", "contact", "question"]

# Set by hand, not fitted.
MAX_ROUTED_CHARACTERS = 200  # anything longer is a question
MIN_SIMILARITY = 0.55  # to the nearest example of the intent
MIN_LEAD = 0.05  # over "question": to brush off a real question is the worse mistake
MIN_SPELLING_RATIO = 60  # out of 100, to the nearest example, where meaning cannot be used


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['’]", "", fold(text)))


_EXAMPLES = msgspec.convert(
    tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8")), dict[Intent, list[str]]
)
_INTENT_OF = {" ".join(_words(text)): intent for text, intent in kind_of_each(_EXAMPLES).items()}
_COURTESY = {"hi", "hello", "hey", "ok", "please", "can", "could", "you", "thanks", "the", "a", "an"}
_VOCABULARY = {intent: _COURTESY.union(*map(_words, texts)) for intent, texts in _EXAMPLES.items()}


def without_greeting(message: str, owner_name: str) -> str:
    """Return "What do you do?" for "Hi Mira! What do you do?". A greeting with nothing after it is left as it is."""
    opening, *rest = re.split(r"(?<=\w)[,.!:;–—]+\s+", message.strip(), maxsplit=1)
    bare = " ".join(word for word in _words(opening) if word not in _words(owner_name))
    is_courtesy = _INTENT_OF.get(bare) in ("greeting", "thanks")
    is_all_courtesy = " ".join(_words(message)) in _INTENT_OF
    if rest and is_courtesy and not is_all_courtesy:
        return rest[0]
    return message.strip()


class Router:
    def __init__(self, meaning: MeaningIndex) -> None:
        self._meaning = meaning
        self._classifier: _IntentClassifier | None = None
        self._learning = threading.Lock()

    def warm_up(self) -> "_IntentClassifier | None":
        """Return the classifier, or None until the embedder has loaded. The first call after that trains it."""
        with self._learning:
            if not self._classifier:
                networks = self._meaning.networks
                if networks:
                    self._classifier = _IntentClassifier(networks.embedder)
            return self._classifier

    def route(self, message: str, owner_name: str) -> Intent:
        """Return a message's intent. It may run a model, so never call it on the event loop."""
        if len(message) > MAX_ROUTED_CHARACTERS:
            return "question"
        words = _words(message)
        bare = " ".join(word for word in words if word not in _words(owner_name))
        if bare in _INTENT_OF:
            return _INTENT_OF[bare]
        classifier = self.warm_up()
        if classifier and bare and bare.isascii():
            without_name = message if len(bare.split()) == len(words) else bare
            intent = classifier.intent_of(without_name)
            if _has_own_subject(message, intent, owner_name):
                return "question"
            return intent
        return _by_spelling(bare)


def _by_spelling(message: str) -> Intent:
    """Return the intent of the example that is nearest in spelling.

    A message with a word that none of that intent's examples has is a "question".
    """
    nearest = process.extractOne(message, list(_INTENT_OF), scorer=fuzz.ratio, score_cutoff=MIN_SPELLING_RATIO)
    intent = _INTENT_OF[nearest[0]] if nearest else "question"
    if not _VOCABULARY[intent].issuperset(message.split()):
        return "question"
    return intent


def _has_own_subject(message: str, intent: Intent, owner_name: str) -> bool:
    """Return whether a message has a name or jargon to ask about, as "What do you do at Monzo?" has.

    That does not count if the visitor wants to leave a message or book a call.
    """
    if intent in ("message", "call"):
        return False
    familiar = _VOCABULARY[intent].union(_words(owner_name))
    others = (word for word in re.findall(r"\w+", message)[1:] if len(word) > 2 and fold(word) not in familiar)
    return any(word.istitle() or not in_dictionary(word, "en") for word in others)


class _IntentClassifier:
    def __init__(self, embedder: "Embedder") -> None:
        self._embedder = embedder
        self._classifier = Classifier(_EXAMPLES, embedder.embed)

    def intent_of(self, message: str) -> Intent:
        vector = self._embedder.embed_question(message)
        scores = self._classifier.scores(vector)
        best = max(scores, key=scores.__getitem__)
        leads = scores[best] - scores["question"] >= MIN_LEAD
        if leads and self._classifier.nearness(vector, best) >= MIN_SIMILARITY:
            return best
        return "question"
