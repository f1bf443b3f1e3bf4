"""What is weighed when a question is read, and the weights. `benchmarks/fit.py` writes those into `weights.json`.

One Struct serves both for the values of some features and for their weights. Each weighed sum is in log-odds.
The feature `base` is always 1, so its weight is the sum's constant.
"""

import math
from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

FILE = Path(__file__).with_suffix(".json")
# How far a question was read: by words alone, then with vectors and the reranker.
Depth = Literal["words", "vectors", "reranked"]


class Features(Struct, omit_defaults=True, gc=False):
    def weighed(self, weights: Self) -> float:
        return float(sum([value * weight for value, weight in zip(astuple(self), astuple(weights), strict=True)]))

    def chance(self, weights: Self) -> float:
        """Return the weighed sum as a probability. This form of the logistic function cannot overflow."""
        return (1 + math.tanh(self.weighed(weights) / 2)) / 2


class PieceFit(Features):
    """Whether this piece, among all the candidates, is the one that answers."""

    note: float = 0  # its note's score by words and meaning, less the best note's
    passage_words: float = 0  # its passage's score by words, less the best in its note
    overlap: float = 0  # the share of the question's words that it or its labels hold
    overlap_before: float = 0  # the same for the piece before it, since an answer often follows its cue
    length: float = 0  # the logarithm of its characters
    opening: float = 0  # for a note's first piece: how much of the question is the note's name, as `Match.titled`
    sentence_nearness: float = 0
    passage_nearness: float = 0
    reranker: float = 0
    prepared: float = 0  # the nearness of the nearest question that was prepared for it, less MERELY_RELATED
    last_quoted: float = 0  # in a follow-up: it is in the passage that led the last answer


class IsCovered(Features):
    """Whether the notes answer the question at all."""

    base: float = 0
    words: float = 0  # the ranker's best score, over the site's greatest rarity: a large one has more chance matches
    overlap: float = 0  # the most that one of the best pieces has
    passage_overlap: float = 0  # and the most that one of their passages has, with its note's names
    followed: float = 0  # the question keeps to the subject in view, so it need not name it
    missing: float = 0  # the share of the question's words that the best piece's note lacks
    missing_of_a_fact: float = 0  # the same, for a long question that is not put to the owner
    unknown_name: float = 0  # the question has a name that no note has
    question_length: float = 0  # the logarithm of its telling words
    about_owner: float = 0  # it says "you"
    passage_chance: float = 0  # the logarithm of the chance that falls on the best piece's passage
    nearness: float = 0  # this and the next: the highest among the best pieces
    reranker: float = 0
    prepared: float = 0  # of the best piece


class IsFollowUp(Features):
    """Whether a question keeps to the subject of the last answer."""

    base: float = 0
    points_back: float = 0  # with "it", "there" or the like
    about_owner: float = 0  # with "you" or "your"
    foreign: float = 0  # the share of its words that the subject's notes lack
    names_another: float = 0  # it has a name that they lack, or is little more than another note's title
    question_length: float = 0
    lead: float = 0  # the score of the subject's best piece, less that of the best piece elsewhere


class IsSameQuestion(Features):
    """Whether a question asks the same as another. `benchmarks/rewordings.py --fit` writes these."""

    base: float = 0
    nearness: float = 0
    to_its_answer: float = 0  # its nearness to the other question and that question's answer, as one text
    left_out: float = 0  # the share of the other's words that it lacks
    entails: float = 0  # this and the next two in log-odds
    is_entailed: float = 0
    contradicts: float = 0


class Weights(Struct, frozen=True):
    fit: dict[Depth, PieceFit]
    cover: dict[Depth, IsCovered]
    follow: IsFollowUp
    same: IsSameQuestion


WEIGHTS = msgspec.json.decode(FILE.read_bytes(), type=Weights)
