"""Adverts: how well their requirements are found and judged. With --fit, the weights that find them are fitted.

    python benchmarks/adverts.py NOTES:ADVERTS... [--words] [--fit] [--show]

The weights in use come from product-lead, data-eng and the sample, so `designer` is the set that was held out.
"""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

import msgspec
from common import open_to_all
from fit import fit_logistic

from corpus_server.agent.turn import Request, Trace, ignore_events
from corpus_server.fit.advert import weighed_lines
from corpus_server.fit.layout import units_of
from corpus_server.fit.weights import FILE, WEIGHTS, RequirementWeights
from corpus_server.site import open_site

LOSING_A_REQUIREMENT = 3  # against scoring a line of noise


def holds(text, phrase):
    return " ".join(phrase.replace("**", "").replace("\n>", "").split()) in text


async def measure(site, adverts, show):
    counts = Counter()
    for advert in adverts:
        answer = await site.agent.answer(Request(advert["text"]), ignore_events, Trace())
        for label in ("met", "unmet", "noise"):
            for phrase in advert[label]:
                fit = next((one for one in answer.fit if holds(one.requirement, phrase)), None)
                counts.update([label, f"{label} found" * bool(fit), f"{label} as {fit and fit.verdict}"])
                counts[f"{label} with lines"] += bool(fit and fit.citations)
                if show and (fit or label != "noise"):
                    quotes = [answer.citations[n - 1].quote[:300] for n in (fit.citations if fit else ())]
                    print(f"  {label} as {fit and fit.verdict}: {fit.requirement if fit else phrase}", quotes)

    def share(parts, wholes):
        part, whole = (sum(counts[name] for name in names) for names in (parts, wholes))
        return f"{100 * part / whole:.1f} ({part}/{whole})"

    print("  found", share(["met found", "unmet found"], ["met", "unmet"]), "noise", share(["noise found"], ["noise"]))
    print("  met as met", share(["met as met"], ["met"]), "met with lines", share(["met with lines"], ["met"]))
    print("  unmet as met or partly", share(["unmet as met", "unmet as partly"], ["unmet"]))
    print("  met as not met", share(["met as unmet"], ["met"]), flush=True)


def labelled_lines(site, adverts):
    networks = site.meaning.models.networks
    for advert in adverts:
        for unit, features in weighed_lines(units_of(advert["text"]), networks and networks.embedder):
            labels = {key for key in ("met", "unmet", "noise") for one in advert[key] if holds(unit.text, one)}
            if features and labels:
                wanted = labels != {"noise"}
                yield features, wanted, LOSING_A_REQUIREMENT if wanted else 1


async def main(arguments):
    lines = []
    for pair in arguments.sets:
        notes, _, file = pair.partition(":")
        adverts = [json.loads(line) for line in Path(file).read_text().splitlines()]
        print(file, flush=True)
        with open_to_all(Path(notes), search="sqlite", local_models=not arguments.words) as settings:
            async with open_site(settings) as site:
                if arguments.fit:
                    lines += labelled_lines(site, adverts)
                else:
                    await measure(site, adverts, arguments.show)
    if arguments.fit:
        WEIGHTS.wanted["words" if arguments.words else "models"] = RequirementWeights(
            **fit_logistic(lines, RequirementWeights.__struct_fields__)
        )
        FILE.write_bytes(msgspec.json.format(msgspec.json.encode(WEIGHTS)) + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="a folder of notes and a file of adverts, joined by a colon")
    parser.add_argument("--words", action="store_true", help="with the local models off")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each verdict")
    asyncio.run(main(parser.parse_args()))
