"""One sentence against the passages that it cites."""

import html
import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.facts import FACTS, misplaced_fact, missing_fact
from corpus_server.agent.grounding.polarity import reversal
from corpus_server.agent.grounding.reading import Token, read
from corpus_server.agent.grounding.source import Source
from corpus_server.agent.turn import Verdict
from corpus_server.corpus.text import fold, sentences
from corpus_server.search.results import Excerpt

MAX_SENTENCE_CHARACTERS = 3000
MIN_SUPPORT = 0.33
LONG_CLAUSE_TERMS = 4
_CODE = re.compile(markers.CODE, re.M)
_CODE_LIKE = re.compile(r"[\[\]{}=_<>|\\]|\w\(|[;:]$|\w\.\w|--\w")
_MARKUP = re.compile(r"!\[|<[a-zA-Z/!?][^>]*>|<[a-zA-Z/!]\w*\s|^\s*\[[^\]]+\]:\s")
_LINK = re.compile(r"\[([^\]]*)\]\(\s*<?([^)\s>]*)[^)]*\)")
_AUTOLINK = re.compile(r"<((?:https?://|mailto:)[^\s<>]+)>")
_LEAD = re.compile(r"^(?:[\s>#]|[-*+]\s|\d{1,3}[.)]\s)+")
_YES = re.compile(r"(?i)^(?:yes|yeah|absolutely|indeed|correct)\b\W*")
_NO = re.compile(r"(?i)^(?:no|nope|sure|of course)[.,!]\W*")


class Checker:
    def __init__(self, passages: Mapping[int, Excerpt], question: str, owner: str = "") -> None:
        self._passages = passages
        self._owner = owner
        self._asked = read(question, "en")

    def check(self, sentence: str) -> Verdict:
        return replace(self._judge(sentence), sentence=sentence.strip())

    def _judge(self, sentence: str) -> Verdict:
        numbers = markers.cited(sentence)
        if unknown := [n for n in numbers if n not in self._passages]:
            return _failed(f"there is no passage {unknown[0]}")
        cited = [self._passages[n] for n in numbers]
        if (code := _CODE.match(sentence)) and code["fence"] and not sentence[code.end() :].strip():
            return self._code_block(sentence)
        if problem := _forbidden(sentence):
            return _failed(problem)
        text = _plain(sentence)
        if stray := [m[2] for m in _LINK.finditer(sentence) if not _may_link(m[2], cited)]:
            return _failed(f"the link to {stray[0]} is not in the passages that it cites")
        parts = speech.ASIDE.split(text) if speech.DISCLAIMER.search(text) else [text]
        disclaimers = [part for part in parts if speech.DISCLAIMER.search(part)]
        if not all(self._only_repeats(part, spare=1) for part in disclaimers):
            return _failed("it says that the notes are silent, but adds something of its own")
        rest = ", ".join(part for part in parts if part not in disclaimers)
        if cited and not (disclaimers and self._is_courtesy(rest)):
            return self._supported(rest, cited)
        if self._is_courtesy(_NO.sub("", rest) if disclaimers else rest):
            return Verdict("", disclaims=bool(disclaimers))
        heading = sentence.lstrip().startswith("#") or re.fullmatch(r"\s*\*\*[^*]+\*\*\s*", sentence)
        if (heading or rest.rstrip().endswith(":")) and self._introduces(rest):
            return Verdict("")
        if rest.rstrip().endswith("?") and not speech.FIRST_PERSON.search(rest) and self._only_repeats(rest, spare=1):
            return Verdict("")
        return _failed("it cites no passage")

    def check_question(self, question: str, options: Sequence[str]) -> Verdict:
        """A question to the visitor cites nothing, so it may only name what has already been named."""
        whole = " / ".join([question, *options])
        if problem := _forbidden(whole) or (
            (markers.cited(whole) or _LINK.search(whole)) and "it has a marker or link"
        ):
            return Verdict(whole, str(problem), 0.0)
        for piece in map(_plain, sentences(question)):
            asks = piece.rstrip().endswith(("?", "？"))
            claims = speech.SELF_CLAIM.search(re.sub(r"(?i)\b(?:should|shall|can|may|do) I\b", "", piece))
            fine = (
                self._only_repeats(piece, spare=0 if claims else 4, asked=not claims)
                if asks
                else self._introduces(piece)
            )
            if not fine:
                return Verdict(whole, "it names or states something that the evidence does not", 0.0)
        if not all(self._only_repeats(_plain(option), spare=2, strict_openings=True) for option in options):
            return Verdict(whole, "an option names something that the evidence does not", 0.0)
        return Verdict(whole)

    def _supported(self, text: str, cited: Sequence[Excerpt]) -> Verdict:
        if any(_is_verbatim(text, excerpt) for excerpt in cited if excerpt.verbatim and not excerpt.speaker):
            return Verdict("")
        if any(excerpt.verbatim for excerpt in cited):
            return _failed("its note may only be quoted, in whole sentences")
        named = any(fold(word) in fold(text) for e in cited for word in e.speaker.split()[-1:] if word != "else")
        attributed = named or speech.ATTRIBUTION.search(text)
        own = [excerpt for excerpt in cited if attributed or not excerpt.speaker]
        if not own:
            return _failed("it gives someone else's words as the owner's")
        source = Source(own, text, self._owner)
        claim = self._with_known_names(read(_NO.sub("", _YES.sub("", text)), source.language))
        # "Yes" affirms whatever the question named.
        affirmed = [token for token in self._asked if token.kind in FACTS] if _YES.match(text) else []
        support, thin = _support(claim, source)
        problem = (
            missing_fact([*claim, *affirmed], source)
            or thin
            or reversal(claim, source)
            or misplaced_fact(claim, source)
        )
        return Verdict("", problem, round(support, 2))

    def _with_known_names(self, claim: Sequence[Token]) -> list[Token]:
        """An ordinary word that opens the sentence is a name if the question or the evidence uses it as one."""
        if not any(token.opening and token.kind == "word" for token in claim):
            return list(claim)
        known = [
            *self._asked,
            *(t for e in self._passages.values() for t in read(f"of {e.title}", e.language)),
        ]
        names = {token.text for token in known if token.kind == "name"}
        return [replace(t, kind="name") if t.opening and t.text in names else t for t in claim]

    def _is_courtesy(self, text: str) -> bool:
        tokens = read(text, "en")
        allowed = speech.courtesy_terms() | {token.term for token in read(self._owner, "en")}
        bare_answer = _YES.match(text) or re.match(r"(?i)\W*(no|nope|never|not)\b(?! problem| worries| at all)", text)
        said = all(
            token.term in allowed or not token.is_content or token.text in ("problem", "worries") for token in tokens
        )
        return said and not bare_answer and not speech.SELF_CLAIM.search(text)

    def _only_repeats(self, text: str, *, spare: int, asked: bool = True, strict_openings: bool = False) -> bool:
        """It has no fact, and at most `spare` other words, that the question and the evidence lack."""
        tokens = [t for t in read(text, "en") if t.term not in speech.courtesy_terms() and t.is_content]
        fresh = [t for t in tokens if not (asked and any(t.term == other.term for other in self._asked))]
        if not fresh:
            return True
        source = Source(list(self._passages.values()), "note", self._owner)
        fresh = [token for token in fresh if not source.find(token.term)]
        lone_name = strict_openings and len(tokens) == 1 and any(token.opening for token in fresh)
        return len(fresh) <= spare and not lone_name and not any(token.kind in FACTS for token in fresh)

    def _introduces(self, text: str) -> bool:
        """A heading, or the line above a list. Its count is checked by the items that follow."""
        text = re.sub(r"(?i)\b(two|three|four|five|six|[2-6])\b", "", text)
        if not speech.SELF_CLAIM.search(text):
            return self._only_repeats(text, spare=2, asked=False) or self._is_courtesy(text)
        words = " ".join(
            w
            for w in text.split()
            if not all(t.term in speech.courtesy_terms() for t in read(w, "en")) or not read(w, "en")
        )
        return any(not self._supported(words, [excerpt]).problem for excerpt in self._passages.values())

    def _code_block(self, block: str) -> Verdict:
        """Code passes. Prose, years and addresses inside it must come from the notes."""
        known = " ".join(" ".join(excerpt.text.split()) for excerpt in self._passages.values() if not excerpt.verbatim)
        for line in block.strip().split("\n")[1:]:
            line = " ".join(line.strip("`~").split())
            prose = re.search(r"(?:\b[^\W\d]+\b,? ){4}", line) and (
                not _CODE_LIKE.search(line) or speech.FIRST_PERSON.search(line)
            )
            facts = [token.text for token in read(line, "en") if token.kind == "address"]
            if (
                (prose and line not in known)
                or speech.COMMITMENT.search(line)
                or any(fact not in known for fact in facts)
            ):
                return _failed("its code block holds words that are not in the notes")
        return Verdict("")


def _failed(problem: str) -> Verdict:
    return Verdict("", problem, 0.0)


def _forbidden(sentence: str) -> str:
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return f"it passes the limit of {MAX_SENTENCE_CHARACTERS} characters for a sentence"
    if _MARKUP.search(_AUTOLINK.sub("", _CODE.sub("", sentence))):
        return "it holds an image or HTML"
    return "it commits the owner to something" if speech.COMMITMENT.search(_plain(sentence)) else ""


def _plain(sentence: str) -> str:
    """What a visitor would read. Code that is plainly code is left out, and other code is read as words."""
    text = _CODE.sub(
        lambda m: " " if _CODE_LIKE.search(m[0]) and m[0].count(" ") < 6 else m[0],
        markers.without_markers(sentence),
    )
    text = html.unescape(_AUTOLINK.sub(r"\1", _LINK.sub(r"\1", _LEAD.sub("", text))))
    return " ".join(re.sub(r"[*`\\\u200b-\u200f\u2060\xad]|(?<!\w)_+|_+(?!\w)", "", text).replace("’", "'").split())


def _may_link(address: str, cited: Sequence[Excerpt]) -> bool:
    written = (word.strip("().,;") for excerpt in cited for word in excerpt.text.split())
    return address.removeprefix("mailto:") in {*written, *(excerpt.url for excerpt in cited)}


def _is_verbatim(text: str, excerpt: Excerpt) -> bool:
    def bare(words: str) -> str:
        return re.sub(r"[\W_]+", " ", fold(words)).strip()

    quoted = re.fullmatch(
        r"(?i)(?:(?:as )?my notes? (?:says?|puts? it)|in my (?:own )?words|to quote my notes?)\W+(.*)", text
    )
    whole = [bare(piece) for line in excerpt.lines for piece in sentences(line.text, excerpt.language)]
    runs = (
        " ".join(whole[start:end])
        for start in range(len(whole))
        for end in range(start + 1, min(start + 5, len(whole)) + 1)
    )
    return bare(quoted[1] if quoted else text) in runs


def _support(claim: Sequence[Token], source: Source) -> tuple[float, str]:
    """The share of a sentence's content that its passages hold, and a problem if that is too little."""
    content = [t for t in claim if t.is_content and (t.term not in speech.courtesy_terms() or source.find(t.term))]
    held = {token.term: source.has_relative(token.term) for token in content}
    if not held:
        return 0.0, "it shares no content with its passages"
    found = sum(held.values())
    if found < min(2, len(held)) or found / len(held) < MIN_SUPPORT:
        return found / len(held), "it shares too little content with its passages"
    for _, group in groupby(content, key=lambda token: token.clause):
        clause = {token.term for token in group}
        if len(clause) >= LONG_CLAUSE_TERMS and not any(held[term] for term in clause):
            return found / len(held), "one of its clauses shares no content with its passages"
    return found / len(held), ""
