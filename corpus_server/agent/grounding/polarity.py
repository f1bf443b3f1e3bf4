"""Whether a sentence reverses the passage sentence that it retells."""

from collections.abc import Sequence
from itertools import groupby

from corpus_server.agent.grounding.reading import Token
from corpus_server.agent.grounding.source import Source
from corpus_server.search.languages import term

# Words with which a paraphrase can carry a negation.
_NEGATIVE = {
    term(word, "en")
    for word in """lack fail rarely seldom hardly barely scarcely avoid refuse reject decline deny prevent stop
    instead rather unable impossible absent absence free little ignore miss omit exclude except eliminate remove
    skip doubt disagree dislike oppose wrong false less lose cease ban forbid regardless independent""".split()
}
_OPPOSITES = [
    tuple(
        frozenset(
            w
            if w in ("more", "most", "before", "after", "above", "below", "over", "under")
            else term(w, "en")
            for w in side.split()
        )
        for side in pair.split("/")
    )
    for pair in (
        "rise increase grow raise climb/fall decrease drop shrink reduce decline cut",
        *(
            "before/after",
            "more most/less fewer least",
            "above over/below under",
            "fast quick/slow",
            "win/lose",
        ),
        *(
            "succeed success successful/fail failure",
            "love enjoy/hate dislike",
            "accept/reject refuse decline",
        ),
        *(
            "join/leave quit",
            "always/rarely seldom",
            "best/worst",
            "easy/hard difficult",
            "high/low",
            "buy/sell",
        ),
        *(
            "large big/small",
            "agree/disagree",
            "cheap/expensive",
            "early/late",
            "first/last",
            "support/oppose",
        ),
    )
]
_PREFIXES = ("un", "in", "im", "non", "dis", "ir", "il")


def reversal(claim: Sequence[Token], source: Source) -> str:
    for _, group in groupby(claim, key=lambda token: token.clause):
        clause = list(group)
        retold = _retold(clause, claim, source)
        if retold and all(_reverses(clause, claim, sentence) for sentence in retold):
            return "it reverses what its passage says"
    return ""


def _retold(clause: Sequence[Token], claim: Sequence[Token], source: Source) -> list[list[Token]]:
    """The sentences that share most with a clause."""
    own, whole = ({token.term for token in tokens if token.kind != "negator"} for tokens in (clause, claim))

    def shared(sentence: list[Token]) -> float:
        terms = {token.term for token in sentence}
        return len(own & terms) + 0.25 * len(whole & terms) if own & terms else 0

    best = max(map(shared, source.sentences.values()), default=0)
    return [sentence for sentence in source.sentences.values() if best and shared(sentence) >= best]


def _reverses(clause: Sequence[Token], claim: Sequence[Token], sentence: Sequence[Token]) -> bool:
    return (
        _adds_negation(clause, claim, sentence)
        or _drops_negation(clause, claim, sentence)
        or _opposes(clause, claim, sentence)
    )


def _adds_negation(clause: Sequence[Token], claim: Sequence[Token], sentence: Sequence[Token]) -> bool:
    return _negates_alone(clause, claim, sentence)


def _drops_negation(clause: Sequence[Token], claim: Sequence[Token], sentence: Sequence[Token]) -> bool:
    mine = {token.term for token in clause}
    parts = (list(group) for _, group in groupby(sentence, key=lambda token: token.clause))
    return any(
        _negates_alone(part, sentence, claim)
        for part in parts
        if any(t.negated and t.term in mine for t in part)
    )


def _negates_alone(clause: Sequence[Token], whole: Sequence[Token], other: Sequence[Token]) -> bool:
    """`clause` negates words that `other` has too, and `other` does nothing of the kind there."""
    theirs = {token.term for token in other}
    negated = [token for token in clause if token.negated and token.kind != "negator"]
    shared = {token.term for token in negated} & theirs
    if not negated and clause[-1].kind == "negator":  # "… but Lantern was not."
        shared = {token.term for token in clause[-3:-1]} & theirs
    elif not shared or (negated[0].term not in theirs and len(shared) < 2):
        return False
    elif any(token.term == negated[0].term and not token.negated for token in whole) and _negations(
        other
    ) >= _negations(whole) - (len(shared) < 2):
        return False  # the same word stands affirmed nearby, and may be the one that is retold
    ours = {token.term for token in whole}
    clauses = {token.clause for token in other if token.term in shared}
    for token in other:
        carries = token.term not in ours and (
            token.term in _NEGATIVE or _is_prefixed(token.term, ours) or token.text.endswith("less")
        )
        if carries or (
            token.kind == "negator" and (token.clause in clauses or _negations(other) >= _negations(whole))
        ):
            return _negations(other) < _negations(whole) and ours >= theirs and len(whole) - len(other) == 1
    return bool(shared)


def _negations(tokens: Sequence[Token]) -> int:
    return sum(token.kind == "negator" for token in tokens)


def _is_prefixed(word: str, others: set[str]) -> bool:
    return any(
        word.startswith(prefix)
        and len(word) > len(prefix) + 3
        and any(other[:4] == word[len(prefix) :][:4] for other in others)
        for prefix in _PREFIXES
    )


def _opposes(clause: Sequence[Token], claim: Sequence[Token], sentence: Sequence[Token]) -> bool:
    """ "Rose" for "fell", between the same neighbours."""
    if _negations(claim) != _negations(sentence):
        return False
    ours, theirs = ({token.term for token in tokens} for tokens in (claim, sentence))
    for index, token in enumerate(claim):
        if token.clause != clause[0].clause or token.term in theirs:
            continue
        opposite = {prefix + token.term for prefix in _PREFIXES} | {
            token.term.removeprefix(p) for p in _PREFIXES[:1]
        }
        for one, other in _OPPOSITES:
            for side, facing in ((one, other), (other, one)):
                opposite |= facing if token.term in side and theirs.isdisjoint(side) else set()
        for place, candidate in enumerate(sentence):
            if candidate.term in opposite - ours and _neighbours(claim, index) & _neighbours(sentence, place):
                return True
    return False


def _neighbours(tokens: Sequence[Token], index: int) -> set[tuple[int, str]]:
    return {(side, tokens[index + side].term) for side in (-1, 1) if 0 <= index + side < len(tokens)}
