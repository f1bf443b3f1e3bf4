"""Retrieval and quoted answers on evaluation sets, through the sandboxed tools, beside two baselines.

    python benchmarks/retrieval.py SET... [--engine sqlite|meilisearch] [--words] [--questions NAME] [--baselines]
    python benchmarks/retrieval.py --languages

A SET is a folder with `notes/` and `questions.jsonl`. The baselines are plain BM25 (FTS5, words joined by
OR, title weighted 3) and Meilisearch with its default settings, given the question as typed.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
from pathlib import Path

import msgspec
from baselines import PlainBM25, default_meilisearch
from common import DATA, lines_of, open_to_all

from corpus_server.access.scope import Audience
from corpus_server.evaluation import Case, grade, measures, read_cases
from corpus_server.site import open_site


def baseline_line(name, search, cases):
    shares = [len(set(search(case.question)) & set(case.notes)) / len(case.notes) for case in cases if case.notes]
    recall = 100 * statistics.fmean(shares)
    hit = 100 * statistics.fmean(share > 0 for share in shares)
    print(f"  {name:<26} recall@5 {recall:5.1f}  hit@5 {hit:5.1f}", flush=True)


def print_measures(name, result):
    figures = msgspec.structs.asdict(result)
    del figures["answerable"], figures["unanswerable"]
    shown = [f"{measure.replace('_at_', '@')} {value} " for measure, value in figures.items()]
    print(f"  {name:<26}", *shown, flush=True)


async def measure(folder: Path, questions: Path, arguments):
    cases = {"": read_cases(questions)}
    lines = lines_of(questions)
    if any("misspelt" in line for line in lines):
        cases[", misspelt"] = [Case(line.get("misspelt") or line["question"], line["notes"]) for line in lines]
    print(folder.name, flush=True)
    engines = [arguments.engine] if arguments.engine else ["sqlite", "meilisearch"]
    for engine in engines:
        with open_to_all(folder / "notes", search=engine, local_models=not arguments.words) as settings:
            async with open_site(settings) as site:
                notes = list(site.library.scope(Audience()).collection.notes.values())
                for variant, asked in cases.items():
                    result = measures([await grade(site.agent, site.sandbox, Audience(), case) for case in asked])
                    print_measures(engine + variant, result)
                assert site.finder.engine == engine
    if not arguments.baselines:
        return
    plain = PlainBM25(notes)
    async with default_meilisearch(notes) as meili:
        for variant, asked in cases.items():
            baseline_line(f"plain BM25{variant}", plain.search, asked)
            baseline_line(f"default Meili{variant}", meili.search, asked)


def write_language_sets(root: Path):
    for language, content in json.loads((DATA / "languages.json").read_text()).items():
        for path, note in content["notes"].items():
            file = root / language / "notes" / f"{path}.md"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"# {note['title']}\n\n{note['text']}\n")
        (root / language / "questions.jsonl").write_text("\n".join(map(json.dumps, content["questions"])))
        yield root / language


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--engine", choices=["sqlite", "meilisearch"])
    parser.add_argument("--words", action="store_true", help="with the local models off")
    parser.add_argument("--baselines", action="store_true")
    parser.add_argument("--languages", action="store_true", help="the small parallel set in data/")
    parser.add_argument("--questions", default="questions.jsonl", help="a file in each set")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = list(arguments.sets)
        if arguments.languages:
            folders += write_language_sets(Path(scratch))
        for folder in folders:
            asyncio.run(measure(folder, folder / arguments.questions, arguments))


if __name__ == "__main__":
    main()
