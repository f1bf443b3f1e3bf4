"""Adverts: how well their requirements are found and judged. With --fit, the weights are fitted on these sets instead.

    python benchmarks/adverts.py NOTES:ADVERTS... [--words] [--fit] [--show]

The weights in use come from product-lead, data-eng and the sample, so `designer` is the set that was held out.
"""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
from common import open_to_all
from fit import PENALTY, fit_logistic, matrix, rounded
from scipy.optimize import minimize
from scipy.special import logsumexp

from corpus_server.access.scope import Audience
from corpus_server.agent.career.fit.advert import weighed_lines
from corpus_server.agent.career.fit.demand import demand_of
from corpus_server.agent.career.fit.judging import Judging
from corpus_server.agent.career.fit.layout import clauses_of, units_of
from corpus_server.agent.career.fit.verdicts import may_meet
from corpus_server.agent.career.fit.weights import FILE, WEIGHTS, MeetsRequirement, Wanted
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Request, Trace
from corpus_server.site import open_site

LOSING_A_REQUIREMENT = 3  # against scoring a line of noise
FALSELY_MET = 0.06  # the share of the unmet that the threshold lets through, on the sets that it is fitted on
SHARPNESS = 3  # of the soft maximum over a requirement's sentences
BY_WORDS = ["base", "overlap", "complete", "around", "own", "named", "repeated", "length", "done", "mastery"]


def holds(text, phrase):
    return " ".join(phrase.replace("**", "").replace("\n>", "").split()) in text


async def measure(site, adverts, show):
    counts = Counter()
    for advert in adverts:
        answer = await site.agent.answer(Request(advert["text"]), lambda event: None, Trace())
        for label in ("met", "unmet", "noise"):
            for phrase in advert[label]:
                fit = next((one for one in answer.fit if holds(one.requirement, phrase)), None)
                counts.update([label, f"{label} found" * bool(fit), f"{label} as {fit and fit.verdict}"])
                if show and (fit or label != "noise"):
                    quotes = [answer.citations[n - 1].quote[:110] for n in (fit.citations if fit else ())]
                    print(f"  {label} as {fit and fit.verdict}: {fit.requirement if fit else phrase}", quotes)

    def share(parts, wholes):
        part, whole = (sum(counts[name] for name in names) for names in (parts, wholes))
        return f"{100 * part / whole:.1f} ({part}/{whole})"

    print("  found", share(["met found", "unmet found"], ["met", "unmet"]), "noise", share(["noise found"], ["noise"]))
    print("  met as met", share(["met as met"], ["met"]), "unmet as met", share(["unmet as met"], ["unmet"]))
    print("  met as not met", share(["met as unmet"], ["met"]), flush=True)


async def gather(site, adverts, lines, requirements):
    local = site.meaning.models
    judging = Judging(Toolbox(site.sandbox, Audience(), Trace()), lambda: site.library.scope(Audience()), local)
    for advert in adverts:
        for unit, features in weighed_lines(units_of(advert["text"]), local.networks and local.networks.embedder):
            labels = {key for key in ("met", "unmet", "noise") for one in advert[key] if holds(unit.text, one)}
            if features and labels:
                wanted = labels != {"noise"}
                lines.append((features, wanted, LOSING_A_REQUIREMENT if wanted else 1))
            for text in clauses_of(unit.text) if unit.form == "sentence" else [unit.text]:
                met, unmet = (any(holds(text, one) for one in advert[key]) for key in ("met", "unmet"))
                demand = demand_of(text)
                if met != unmet and not demand.is_exact:
                    mentions = await judging.mentions(demand)
                    requirements.append(([one.features for one in mentions if may_meet(demand, one)], met))


def fit_meets(requirements, names):
    """A requirement is met if its best sentence meets it."""
    bags = [(matrix(sentences, names), met) for sentences, met in requirements if sentences]
    every = np.concatenate([rows for rows, _ in bags])
    mean, spread = every.mean(0), every.std(0) + 1e-6
    mean[0], spread[0] = 0, 1
    truth = np.array([met for _, met in bags], dtype=float)

    def loss(weights):
        scores = np.array([logsumexp(SHARPNESS * (rows - mean) / spread @ weights) / SHARPNESS for rows, _ in bags])
        return (np.logaddexp(0, scores) - truth * scores).sum() + PENALTY * weights[1:] @ weights[1:]

    weights = minimize(loss, np.zeros(len(names))).x / spread
    unmet = sorted(((rows @ weights).max() for rows, met in bags if not met), reverse=True)
    weights[0] -= unmet[int(FALSELY_MET * sum(not met for _, met in requirements))] + 0.05
    return rounded(names, weights)


async def main(arguments):
    lines, requirements = [], []
    for pair in arguments.sets:
        notes, _, file = pair.partition(":")
        adverts = [json.loads(line) for line in Path(file).read_text().splitlines()]
        print(file, flush=True)
        with open_to_all(Path(notes), search="sqlite", local_models=not arguments.words) as settings:
            async with open_site(settings) as site:
                await (
                    gather(site, adverts, lines, requirements)
                    if arguments.fit
                    else measure(site, adverts, arguments.show)
                )
    if arguments.fit:
        means = "words" if arguments.words else "models"
        WEIGHTS.wanted[means] = Wanted(**fit_logistic(lines, Wanted.__struct_fields__))
        WEIGHTS.meets[means] = MeetsRequirement(
            **fit_meets(requirements, BY_WORDS if arguments.words else MeetsRequirement.__struct_fields__)
        )
        FILE.write_bytes(msgspec.json.format(msgspec.json.encode(WEIGHTS)) + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="a folder of notes and a file of adverts, joined by a colon")
    parser.add_argument("--words", action="store_true", help="with the local models off")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each verdict")
    asyncio.run(main(parser.parse_args()))
