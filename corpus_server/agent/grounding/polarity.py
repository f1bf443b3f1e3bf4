"""Whether a sentence reverses the passage sentence that it retells."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from corpus_server.agent.grounding.reading import QUALIFIERS, Token
from corpus_server.agent.grounding.source import Source
from corpus_server.index.languages import term

Tokens = Sequence[Token]


def _terms(words: str) -> frozenset[str]:
    return frozenset(word if word in QUALIFIERS else term(word, "en") for word in words.split())


# Words with which a paraphrase can carry a negation.
_NEGATIVE = _terms(
    """lack fail rarely seldom hardly barely scarcely avoid refuse reject decline deny prevent stop instead
    rather unable impossible absent absence free little ignore miss omit exclude except eliminate remove skip
    doubt disagree dislike oppose wrong false less lose cease ban forbid regardless independent unlike
    until unless than yet against"""
)
_OPPOSITES = [
    (_terms(one), _terms(other))
    for pair in """rise rose increase grow raise climb / fall fell decrease drop shrink reduce decline cut;
    before / after; more most / less fewer least; above over / below under; fast quick / slow; win / lose; high / low;
    succeed success successful / fail failure; love enjoy / hate dislike; accept / reject refuse decline;
    join / leave quit; always / rarely seldom; easy / hard difficult; buy / sell; large big / small;
    agree / disagree; cheap / expensive; early / late; first / last; support / oppose; good / bad""".split(";")
    for one, other in (pair.split("/"), pair.split("/")[::-1])
]
_PREFIXES = ("un", "in", "im", "non", "dis", "ir", "il")


def reversal(claim: Tokens, source: Source) -> str:
    if not any(token.kind == "negator" or token.term in _NEGATIVE for token in claim):
        for name in (token for token in claim if token.kind == "name" and source.find(token.term)):
            if all(place.token.negated for place in source.find(name.term)):
                return f"its passages name “{name.text}” only to deny it"
    for clause in _clauses(claim):
        retold = _retold(clause, claim, source)
        if retold and all(_reverses(clause, claim, sentence) for sentence in retold):
            return "it reverses what its passage says"
    return ""


def _clauses(tokens: Tokens) -> Iterator[Tokens]:
    return (list(group) for _, group in groupby(tokens, key=lambda token: token.clause))


def _content(tokens: Tokens) -> set[str]:
    return {token.term for token in tokens if token.is_content}


def _negations(tokens: Tokens) -> int:
    return sum(token.kind == "negator" for token in tokens)


def _retold(clause: Tokens, claim: Tokens, source: Source) -> list[Tokens]:
    """The sentences that share most with a clause."""
    own, whole = _content(clause), _content(claim)
    held = [(sentence, _content(sentence)) for sentence in source.sentences.values()]
    scored = [(sentence, len(own & terms) + len(whole & terms) / 3) for sentence, terms in held if own & terms]
    best = max((score for _, score in scored), default=0)
    return [sentence for sentence, score in scored if score >= best * 0.8]


def _reverses(clause: Tokens, claim: Tokens, sentence: Tokens) -> bool:
    if _content(claim) == _content(sentence):
        return _negations(claim) != _negations(sentence) or _opposes(clause, claim, sentence)
    ours = _content(clause)
    denials = (part for part in _clauses(sentence) if any(t.negated and t.term in ours for t in part))
    dropped = any(_negates_alone(part, sentence, claim) for part in denials)
    return dropped or _negates_alone(clause, claim, sentence) or _opposes(clause, claim, sentence)


def _negates_alone(clause: Tokens, whole: Tokens, other: Tokens) -> bool:
    """`clause` negates words that `other` has too, and `other` does nothing of the kind there."""
    if _negations(clause) != 1:
        return False
    ours, theirs = {token.term for token in whole}, _content(other)
    # With nothing after it, as in "… but Lantern was not", a negator speaks of what came before.
    negated = [t for t in clause if t.negated and t.is_content] or [t for t in clause[-3:] if t.is_content]
    shared = _content(negated) & theirs
    if not shared or negated[0].term in _NEGATIVE - theirs:
        return False
    names_it = any(token.kind == "name" and token.term in shared for token in negated[:2])
    if negated[0].term not in theirs and not names_it and (len(shared) < 2 or negated[0].text.endswith("ly")):
        return False
    negatives = [token for token in other if token.kind == "negator"]
    affirmed_too = any(token.term == negated[0].term and not token.negated for token in whole)
    if (affirmed_too and len(shared) < 2) or len(negatives) >= _negations(whole):
        return False
    clauses = {token.clause for token in other if token.term in shared}
    reworded = (token for token in other if token.term not in ours)
    return not any(t.clause in clauses for t in negatives) and not any(_is_negative(t, ours) for t in reworded)


def _is_negative(token: Token, others: set[str]) -> bool:
    roots = [token.term.removeprefix(prefix)[:4] for prefix in _PREFIXES if token.term.startswith(prefix)]
    prefixed = any(len(root) == 4 and other.startswith(root) for root in roots for other in others)
    return prefixed or token.term in _NEGATIVE or token.text.endswith("less")


def _opposes(clause: Tokens, claim: Tokens, sentence: Tokens) -> bool:
    """Rose for fell, between the same neighbours."""
    if _negations(claim) != _negations(sentence):
        return False
    ours, theirs = ({token.term for token in tokens} for tokens in (claim, sentence))
    for index, token in enumerate(claim):
        if token.clause == clause[0].clause and token.term not in theirs:
            facing = (other for one, other in _OPPOSITES if token.term in one and theirs.isdisjoint(one))
            opposite = {"un" + token.term, "dis" + token.term, token.term.removeprefix("un")}.union(*facing) - ours
            places = (place for place, candidate in enumerate(sentence) if candidate.term in opposite)
            if any(_neighbours(claim, index) & _neighbours(sentence, place) for place in places):
                return True
    return False


def _neighbours(tokens: Tokens, index: int) -> set[tuple[int, str]]:
    return {(side, tokens[index + side].term) for side in (-1, 1) if 0 <= index + side < len(tokens)}
