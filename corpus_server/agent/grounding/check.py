"""One sentence against the passages that it cites."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.facts import FACTS, missing_fact
from corpus_server.agent.grounding.plain import CODE, CODE_LIKE, LINK, has_markup, is_label, plain
from corpus_server.agent.grounding.reading import Token, read
from corpus_server.agent.grounding.source import Source
from corpus_server.agent.grounding.support import is_verbatim, weigh
from corpus_server.agent.turn import Verdict
from corpus_server.corpus.text import fold, sentences
from corpus_server.tools.results import Excerpt

MAX_SENTENCE_CHARACTERS = 3000
_SMALL_COUNTS = ("two", "three", "four", "five", "six")


class Checker:
    def __init__(self, passages: Mapping[int, Excerpt], question: str, owner: str = "") -> None:
        self._passages = passages
        self._owner = owner
        self._question = question

    @property
    def _asked(self) -> Sequence[Token]:
        return read(self._question, "en")

    def check(self, sentence: str) -> Verdict:
        return replace(self._judge(sentence), sentence=sentence.strip())

    def check_question(self, question: str, options: Sequence[str]) -> Verdict:
        """A question to the visitor cites nothing, so it may only name what has already been named."""
        whole = " / ".join([question, *options])
        problem = _forbidden(whole)
        if markers.cited(whole) or LINK.search(whole):
            problem = "it has a marker or a link"
        elif not all(self._is_question(piece) or self._introduces(piece) for piece in map(plain, sentences(question))):
            problem = "it names or states something that the evidence does not"
        elif not all(self._is_option(plain(option)) for option in options):
            problem = "an option names something that the evidence does not"
        return Verdict(whole, problem)

    def _judge(self, sentence: str) -> Verdict:
        numbers = markers.cited(sentence)
        if unknown := [n for n in numbers if n not in self._passages]:
            return _failed(f"there is no passage {unknown[0]}")
        cited = [self._passages[n] for n in numbers]
        if (code := CODE.match(sentence)) and code["fence"] and not sentence[code.end() :].strip():
            return self._code_block(sentence)
        if problem := _forbidden(sentence):
            return _failed(problem)
        if stray := [link[2] for link in LINK.finditer(sentence) if not _may_link(link[2], cited)]:
            return _failed(f"the link to {stray[0]} is not in the passages that it cites")
        text = plain(sentence)
        parts = speech.ASIDE.split(text) if speech.DISCLAIMER.search(text) else [text]
        disclaimers = [part for part in parts if speech.DISCLAIMER.search(part)]
        if not all(
            self._only_repeats(speech.CANNOT.sub("", part), spare=1, asked=not speech.PRESUPPOSES.search(part))
            for part in disclaimers
        ):
            return _failed("it says that the notes are silent, but adds something of its own")
        rest = ", ".join(part for part in parts if part not in disclaimers)
        if (disclaimers or not cited) and self._is_courtesy(speech.NO.sub("", rest) if disclaimers else rest):
            return Verdict("", disclaims=bool(disclaimers), borrows=bool(disclaimers))
        if cited:
            return replace(self._supported(rest, cited), borrows=bool(disclaimers))
        if (is_label(sentence) and self._introduces(rest)) or self._is_question(rest):
            return Verdict("", borrows=True)
        return _failed("it cites no passage")

    def _supported(self, text: str, cited: Sequence[Excerpt]) -> Verdict:
        if any(is_verbatim(text, excerpt) for excerpt in cited if not excerpt.speaker):
            return Verdict("")
        if any(excerpt.verbatim for excerpt in cited):
            return _failed("its note may only be quoted, in whole sentences")
        named = any(fold(word) in fold(text) for e in cited for word in e.speaker.split()[-1:] if word != "else")
        own = [excerpt for excerpt in cited if named or speech.ATTRIBUTION.search(text) or not excerpt.speaker]
        if not own:
            return _failed("it gives someone else's words as the owner's")
        source = Source(own, text, self._owner)
        statement = speech.NO.sub("", speech.YES.sub("", text))
        label, colon, after = statement.partition(": ")
        statement = after if colon and self._is_generic(label) else statement
        if 2 <= (notes := len({excerpt.path for excerpt in own})) <= 6:  # "two projects", one for each note
            statement = re.sub(rf"\b{_SMALL_COUNTS[notes - 2]} (?=(?:\w+ )?\w+s[,:])", "", statement)
        claim = [self._as_name(token, source) for token in read(statement, source.language)]
        support, problem = weigh(statement, claim, source)
        return Verdict("", problem or self._affirms_too_much(text, source), support)

    def _affirms_too_much(self, text: str, source: Source) -> str:
        """A yes affirms whatever the question named."""
        return missing_fact(self._asked, source) if speech.YES.match(text) else ""

    def _as_name(self, token: Token, source: Source) -> Token:
        """A word that opens the sentence is a name if it is used as one, or is bare and not in the source."""
        if not token.opening or token.kind != "word" or source.language != "en":
            return token
        titles = (t for excerpt in self._passages.values() for t in read(f"of {excerpt.title}", excerpt.language))
        known = any(other.kind == "name" and other.text == token.text for other in (*self._asked, *titles))
        bare = token.term == token.text.lower()
        return replace(token, kind="name") if known or (bare and not source.has_relative(token.term)) else token

    def _is_generic(self, text: str) -> bool:
        allowed = speech.courtesy_terms() | speech.topic_terms() | {token.term for token in read(self._owner, "en")}
        return all(token.term in allowed or not token.is_content for token in read(text, "en"))

    def _is_courtesy(self, text: str) -> bool:
        text = speech.SET_PHRASE.sub("", text)
        for name in (self._owner, *self._owner.split()[:1]):
            text = text.replace(f"I'm {name}", "").replace(f"I am {name}", "") if name else text
        invites = speech.INVITES.search(text)
        courteous = all(token.term in speech.courtesy_terms() or not token.is_content for token in read(text, "en"))
        answers = speech.YES.match(text) or re.match(r"(?i)\W*(no|nope|never|not)\b", text)
        return (self._is_generic(text) if invites else courteous) and not answers and not speech.SELF_CLAIM.search(text)

    def _is_question(self, text: str) -> bool:
        """One that speaks of the owner gets no words of its own."""
        personal = speech.FIRST_PERSON.search(re.sub(r"(?i)\b(?:should|shall|can|may|do) I\b", "", text))
        spare = 0 if personal or re.search(r"(?i)\bmy\b", text) else 3
        return text.rstrip().endswith(("?", "？")) and self._only_repeats(text, spare=spare, asked=not personal)

    def _is_option(self, text: str) -> bool:
        terse = len(read(text, "en")) == 1 or re.search(r"(?i)\b(?:my|your|I)\b", text)
        return text.lower() in ("yes", "no") or self._only_repeats(text, spare=0 if terse else 1)

    def _only_repeats(self, text: str, *, spare: int, asked: bool = True) -> bool:
        """It has no fact, and at most `spare` other words, that the question and the evidence lack."""
        known = speech.courtesy_terms() | speech.topic_terms() | {token.term for token in self._asked if asked}
        fresh = [token for token in read(text, "en") if token.is_content and token.term not in known]
        if fresh:
            source = Source(list(self._passages.values()), "note", self._owner)
            fresh = [token for token in fresh if not source.find(token.term)]
        return len(fresh) <= spare and not any(token.kind in FACTS for token in fresh)

    def _introduces(self, text: str) -> bool:
        """A label names no more than a topic, or else some passage must bear it out."""
        everything = Source(list(self._passages.values()), "note", self._owner) if speech.YES.match(text) else None
        if everything and self._affirms_too_much(text, everything):
            return False
        # Its count is checked by the items that follow.
        text = re.sub(rf"(?i)\b(?:{'|'.join(_SMALL_COUNTS)}|[2-6])\b", "", speech.YES.sub("", text))
        words = " ".join(
            word
            for word in text.split()
            if not (read(word, "en") and self._is_generic(word)) or "n't" in word or word in ("no", "not", "never")
        )
        if not any(token.is_content for token in read(words, "en")):
            return not any(token.kind == "negator" for token in read(words, "en"))
        return any(not self._supported(words, [excerpt]).problem for excerpt in self._passages.values())

    def _code_block(self, block: str) -> Verdict:
        """Code passes. Addresses, facts set as plain lines, and words about the owner must come from the notes."""
        known = " ".join(" ".join(excerpt.text.split()) for excerpt in self._passages.values() if not excerpt.verbatim)
        for line in (" ".join(line.strip("`~").split()) for line in block.strip().split("\n")[1:]):
            is_code = CODE_LIKE.search(line)
            kinds = ("address",) if is_code else FACTS
            facts = [token.text for token in read(line, "en") if token.kind in kinds and len(token.text) > 3]
            prose = not is_code and not line.startswith(("#", "//")) and re.search(r"(?:\b[^\W\d]+,? ){4}", line)
            personal = re.search(r"\bI [a-z]{2,} |\b[Mm]y \w", line)
            unknown = ((prose or personal) and line not in known) or any(fact not in known for fact in facts)
            if unknown or speech.COMMITMENT.search(line):
                return _failed("its code block holds words that are not in the notes")
        return Verdict("", borrows=True)


def _failed(problem: str) -> Verdict:
    return Verdict("", problem, 0.0)


def _forbidden(sentence: str) -> str:
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return f"it passes the limit of {MAX_SENTENCE_CHARACTERS} characters for a sentence"
    if has_markup(sentence):
        return "it holds an image or HTML"
    return "it commits the owner to something" if speech.COMMITMENT.search(plain(sentence)) else ""


def _may_link(address: str, cited: Sequence[Excerpt]) -> bool:
    written = (word.strip("().,;") for excerpt in cited for word in excerpt.text.split())
    return address.removeprefix("mailto:") in {*written, *(excerpt.url for excerpt in cited)}
