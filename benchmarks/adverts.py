"""Adverts: how well their requirements are found and judged. With --fit, the weights that find them are fitted.

    python benchmarks/adverts.py NOTES:ADVERTS... [--words] [--fit] [--show]

The weights in use come from product-lead, data-eng and the sample, so `designer` is the set that was held out.
"""

import argparse
import asyncio
from collections import Counter
from pathlib import Path

from common import lines_of, open_to_all
from fitting import Example, fit_logistic, write_weights

from corpus_server.agent.turn import Request, Trace, ignore_events
from corpus_server.fit.advert import weighed_lines
from corpus_server.fit.layout import units_of
from corpus_server.fit.weights import FILE, WEIGHTS, LineFeatures
from corpus_server.site import open_site

LABELS = ("met", "unmet", "noise")
LOSING_A_REQUIREMENT = 3  # against scoring a line of noise


def holds(text, phrase):
    """Return whether a text has a labelled phrase, whatever that phrase's Markdown."""
    return " ".join(phrase.replace("**", "").replace("\n>", "").split()) in text


def labelled_phrases(advert):
    for label in LABELS:
        for phrase in advert[label]:
            yield label, phrase


def show_verdict(answer, label, phrase, point):
    if point:
        quotes = [answer.citations[number - 1].quote[:300] for number in point.citations]
        print(f"  {label} as {point.verdict}: {point.requirement}", quotes)
    elif label != "noise":
        print(f"  {label}, not found: {phrase}")


async def measure(site, adverts, show):
    """Paste each advert, and print how its labelled phrases were judged."""
    counts = Counter()
    for advert in adverts:
        answer = await site.agent.answer(Request(advert["text"]), ignore_events, Trace())
        for label, phrase in labelled_phrases(advert):
            point = next((point for point in answer.fit if holds(point.requirement, phrase)), None)
            counts[label] += 1
            if point:
                counts[f"{label} found"] += 1
                counts[f"{label} as {point.verdict}"] += 1
            if point and point.citations:
                counts[f"{label} with lines"] += 1
            if show:
                show_verdict(answer, label, phrase, point)

    def share(parts, wholes):
        part = sum(counts[name] for name in parts)
        whole = sum(counts[name] for name in wholes)
        return f"{100 * part / whole:.1f} ({part}/{whole})"

    print("  found", share(["met found", "unmet found"], ["met", "unmet"]), "noise", share(["noise found"], ["noise"]))
    print("  met as met", share(["met as met"], ["met"]), "met with lines", share(["met with lines"], ["met"]))
    print("  unmet as met or partly", share(["unmet as met", "unmet as partly"], ["unmet"]))
    print("  met as not met", share(["met as unmet"], ["met"]), flush=True)


def labelled_lines(site, adverts):
    """Yield each labelled line of the adverts as an example of a requirement, or of noise."""
    networks = site.meaning.models.networks
    embedder = networks.embedder if networks else None
    for advert in adverts:
        for unit, features in weighed_lines(units_of(advert["text"]), embedder):
            labels = {label for label, phrase in labelled_phrases(advert) if holds(unit.text, phrase)}
            if not features or not labels:
                continue
            if labels == {"noise"}:
                yield Example(features, False)
            else:
                yield Example(features, True, LOSING_A_REQUIREMENT)


async def main(arguments):
    lines = []
    for pair in arguments.sets:
        notes, _, file = pair.partition(":")
        adverts = lines_of(Path(file))
        print(file, flush=True)
        with open_to_all(Path(notes), search="sqlite", local_models=not arguments.words) as settings:
            async with open_site(settings) as site:
                if arguments.fit:
                    lines += labelled_lines(site, adverts)
                else:
                    await measure(site, adverts, arguments.show)
    if arguments.fit:
        kind = "words" if arguments.words else "models"
        WEIGHTS.is_a_requirement[kind] = LineFeatures(**fit_logistic(lines, LineFeatures.__struct_fields__))
        write_weights(FILE, WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="a folder of notes and a file of adverts, joined by a colon")
    parser.add_argument("--words", action="store_true", help="with the local models off")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each verdict")
    asyncio.run(main(parser.parse_args()))
