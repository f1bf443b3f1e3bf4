"""Written answers: whether each is found when it is asked in other words, and kept from questions that only look alike.

    python benchmarks/rewordings.py SET... [--fit | --corrections]

A SET has `notes/` and `rewordings.jsonl`. With --fit, the weights are fitted on the sets instead; those in use come from
`data-eng`. With --corrections, each answer is a note that does not name its question, and is chosen for it as a correction.
"""

import argparse
import asyncio
import json
import shutil
import statistics
import tempfile
from pathlib import Path

import msgspec
from common import open_to_all
from fit import fit_logistic
from msgspec.structs import replace

from corpus_server.agent.turn import Request, Trace, ignore_events
from corpus_server.console.writing.new_note import write_note
from corpus_server.corrections.store import Correction, Spot
from corpus_server.search.answers.weights import FILE, WEIGHTS, IsSameQuestion
from corpus_server.site import open_site


async def measure(site, cases, paths):
    outcomes = {"same": [], "different": []}
    for case, path in zip(cases, paths, strict=True):
        for kind, results in outcomes.items():
            for question in case[kind]:
                answer = await site.agent.answer(Request(question), ignore_events, Trace())
                leads = [citation.path for citation in answer.citations[:1]] == [path]
                results.append((leads, leads and not answer.uncertain))
    for kind, results in outcomes.items():
        leads, sure = (100 * statistics.fmean(column) for column in zip(*results, strict=True))
        print(f"  {len(results)} {kind}: {leads:.1f} lead with the answer, and {sure:.1f} give it as sure", flush=True)


def examples(site, cases):
    """Each question against its own answer, and against the nearest other one."""
    questions = site.finder.questions
    for case in cases:
        for kind in ("same", "different"):
            for asked in case[kind]:
                rival = max(
                    (one for one in cases if one is not case),
                    key=lambda one: questions.nearness(asked, one["question"]),
                )
                for one in (case, rival):
                    features = questions.features(asked, one["question"], one["answer"])
                    if features:
                        yield features, kind == "same" and one is case, 1


def as_written_answers(site, cases):
    paths = [write_note(site.library, "answers", case["question"], case["answer"], ["public"]) for case in cases]
    site.library.refresh()
    return paths


def as_corrections(site, cases):
    paths = [write_note(site.library, "jottings", "Jotting", case["answer"], ["public"]) for case in cases]
    site.library.refresh()
    for case, path in zip(cases, paths, strict=True):
        site.corrector.correct(Correction("use", case["question"], (Spot(path, case["answer"]),), "public"))
    return paths


async def main(arguments):
    gathered = []
    for folder in arguments.sets:
        cases = [json.loads(line) for line in (folder / "rewordings.jsonl").read_text().splitlines()]
        with tempfile.TemporaryDirectory() as scratch:
            notes = shutil.copytree(folder / "notes", Path(scratch) / "notes")
            with open_to_all(notes, search="sqlite") as settings:
                async with open_site(settings) as site:
                    paths = (as_corrections if arguments.corrections else as_written_answers)(site, cases)
                    await site.meaning.catch_up()
                    print(folder.name, flush=True)
                    if arguments.fit:
                        gathered += examples(site, cases)
                    else:
                        await measure(site, cases, paths)
    if arguments.fit:
        weights = replace(WEIGHTS, same=IsSameQuestion(**fit_logistic(gathered, IsSameQuestion.__struct_fields__)))
        FILE.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--corrections", action="store_true")
    asyncio.run(main(parser.parse_args()))
