"""Written answers: whether each is found when it is asked in other words, and kept from questions that only look alike.

    python benchmarks/rewordings.py SET... [--fit | --corrections]

A SET has `notes/` and `rewordings.jsonl`. With --fit, the weights are fitted on the sets instead; those in use come from
`data-eng`. With --corrections, each answer is a note that does not name its question, and is chosen for it as a correction.
"""

import argparse
import asyncio
import shutil
import statistics
import tempfile
from pathlib import Path

from common import lines_of, open_to_all
from fitting import Example, fit_logistic, write_weights
from msgspec.structs import replace

from corpus_server.agent.turn import Request, Trace, ignore_events
from corpus_server.console.writing.new_note import write_note
from corpus_server.corrections.store import Correction, Spot
from corpus_server.search.answers.weights import FILE, WEIGHTS, IsSameQuestion
from corpus_server.site import open_site


async def measure(site, cases, paths):
    """Ask each case's rewordings, and its look-alikes, and print how many get the case's own answer."""
    for kind in ("same", "different"):
        leading = []
        sure = []
        for case, path in zip(cases, paths, strict=True):
            for question in case[kind]:
                answer = await site.agent.answer(Request(question), ignore_events, Trace())
                leads = bool(answer.citations) and answer.citations[0].path == path
                leading.append(leads)
                sure.append(leads and not answer.uncertain)
        shares = f"{percent(leading):.1f} lead with the answer, and {percent(sure):.1f} give it as sure"
        print(f"  {len(leading)} {kind}: {shares}", flush=True)


def percent(outcomes):
    return 100 * statistics.fmean(outcomes)


def examples(site, cases):
    """Yield each question against its own case's answer, and against the nearest other one."""
    questions = site.finder.questions
    for case in cases:
        others = [other for other in cases if other is not case]
        for asked in (*case["same"], *case["different"]):
            rival = max(others, key=lambda other: questions.nearness(asked, other["question"]))
            for written in (case, rival):
                features = questions.features(asked, written["question"], written["answer"])
                if features:
                    yield Example(features, written is case and asked in case["same"])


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
        cases = lines_of(folder / "rewordings.jsonl")
        with tempfile.TemporaryDirectory() as scratch:
            notes = shutil.copytree(folder / "notes", Path(scratch) / "notes")
            with open_to_all(notes, search="sqlite") as settings:
                async with open_site(settings) as site:
                    add_answers = as_corrections if arguments.corrections else as_written_answers
                    paths = add_answers(site, cases)
                    await site.meaning.catch_up()
                    print(folder.name, flush=True)
                    if arguments.fit:
                        gathered += examples(site, cases)
                    else:
                        await measure(site, cases, paths)
    if arguments.fit:
        fitted = IsSameQuestion(**fit_logistic(gathered, IsSameQuestion.__struct_fields__))
        write_weights(FILE, replace(WEIGHTS, same=fitted))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--corrections", action="store_true")
    asyncio.run(main(parser.parse_args()))
