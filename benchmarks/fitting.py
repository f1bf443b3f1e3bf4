"""The two small models whose weights the benchmarks fit: a yes or no, and a choice among candidates."""

from typing import Any, NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

PENALTY = 1.0  # on the square of each standardised weight; set by hand


class Example(NamedTuple):
    features: Any
    is_true: bool
    importance: float = 1.0


class Choice(NamedTuple):
    """One question's candidates: the features of each, and whether each is right."""

    features: list
    are_right: list[bool]


def fit_logistic(examples, names):
    """Return the weights of a logistic regression, by name. The first name is the intercept's."""
    rows = matrix([example.features for example in examples], names)
    truth = np.array([example.is_true for example in examples], dtype=float)
    importance = np.array([example.importance for example in examples], dtype=float)
    mean = rows.mean(0)
    spread = rows.std(0) + 1e-6
    mean[0] = 0
    spread[0] = 1
    standardised = (rows - mean) / spread

    def loss_and_slope(weights):
        scores = standardised @ weights
        penalised = np.r_[0, weights[1:]]
        loss = importance @ (np.logaddexp(0, scores) - truth * scores)
        slope = (importance * (expit(scores) - truth)) @ standardised
        return loss + PENALTY * penalised @ penalised, slope + 2 * PENALTY * penalised

    weights = minimize(loss_and_slope, np.zeros(len(names)), jac=True).x / spread
    weights[0] -= weights[1:] @ mean[1:]
    return rounded(names, weights)


def fit_choice(choices, names):
    """Return the weights, by name, that put the most chance on each question's right candidates (a conditional logit)."""
    questions = [(matrix(features, names), np.array(are_right)) for features, are_right in choices if any(are_right)]
    spread = np.concatenate([rows - rows.mean(0) for rows, _ in questions]).std(0) + 1e-6

    def loss_and_slope(weights):
        loss = PENALTY * weights @ weights
        slope = 2 * PENALTY * weights
        for rows, are_right in questions:
            scores = rows @ (weights / spread)
            of_all = logsumexp(scores)
            of_the_right = logsumexp(scores[are_right])
            expected_of_all = np.exp(scores - of_all) @ rows
            expected_of_the_right = np.exp(scores[are_right] - of_the_right) @ rows[are_right]
            loss += of_all - of_the_right
            slope += (expected_of_all - expected_of_the_right) / spread
        return loss, slope

    return rounded(names, minimize(loss_and_slope, np.zeros(len(names)), jac=True).x / spread)


def matrix(candidates, names):
    """Return a row for each candidate's features, with a column for each name."""
    rows = []
    for features in candidates:
        rows.append([getattr(features, name) for name in names])
    return np.array(rows, dtype=float)


def rounded(names, weights):
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def write_weights(file, weights):
    file.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")
