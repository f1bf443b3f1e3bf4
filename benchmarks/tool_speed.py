"""The tools through the sandbox, each call beside its bare baseline. Needs ripgrep.

python benchmarks/tool_speed.py SET
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import uvloop
from baselines import PlainBM25, default_meilisearch
from common import open_to_all, report

from corpus_server.access.scope import Audience
from corpus_server.evaluation import read_cases
from corpus_server.index.languages import STOP_WORDS
from corpus_server.site import open_site
from retrieval_mcp.tools import Grep, Search

PATTERNS = ["Perrault", "film director", r"\b19[0-4]\d\b", "born (in|on)", r"[A-Z]\w+ of Burgundy", "the"]


async def side_by_side(name, site, arguments_of, baseline, inputs, target):
    ours = []
    theirs = []
    for value in inputs:
        start = time.perf_counter()
        await site.sandbox.call(Audience(), arguments_of(value))
        middle = time.perf_counter()
        baseline(value)
        ours.append(middle - start)
        theirs.append(time.perf_counter() - middle)
    report(name, 1000 * statistics.median(ours), 1000 * statistics.median(theirs), "ms", target)


async def main(folder: Path):
    questions = [case.question for case in read_cases(folder / "questions.jsonl")][:400]

    def ripgrep(pattern):
        subprocess.run(["rg", "-in", pattern, folder / "notes"], stdout=subprocess.PIPE, check=False)

    with open_to_all(folder / "notes", search="sqlite", local_models=False) as settings:
        async with open_site(settings) as site:
            notes = list(site.library.vault.notes.values())
            plain = PlainBM25(notes)

            def bare(question):
                return plain.search(question, STOP_WORDS["en"])

            await side_by_side(
                "search, FTS5, baseline with stop words", site, Search, plain.search, questions[::2], "4x"
            )
            await side_by_side("search, FTS5, baseline without them", site, Search, bare, questions[1::2], "4x")
            await side_by_side("grep", site, Grep, ripgrep, PATTERNS * 5, "2x")
            await side_by_side("grep, nearly every line", site, Grep, ripgrep, ["e"] * 5, "2x")
    with open_to_all(folder / "notes", search="meilisearch", local_models=False) as settings:
        async with open_site(settings) as site, default_meilisearch(notes) as meili:
            await side_by_side("search, Meilisearch", site, Search, meili.multi_search, questions, "2x")


if __name__ == "__main__":
    uvloop.run(main(Path(sys.argv[1])))
