"""What a quoted turn costs, beside one pass of the reranker; and its reranking, beside sentence-transformers'.

    python benchmarks/reading_speed.py SET [PYTHON]

PYTHON is an interpreter that has sentence-transformers, which is no dependency of this project.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import uvloop
from common import open_to_all, report

from corpus_server.agent.turn import Request, Trace
from corpus_server.inference.catalogue import RERANKER
from corpus_server.inference.networks import MAX_RERANKED_TOKENS
from corpus_server.owner.evaluation import read_cases
from corpus_server.site import open_site

QUESTIONS = 50
NINETY_TOKENS = list(range(2000, 2090))
CROSS_ENCODER = """
import json, sys, time, torch
from sentence_transformers import CrossEncoder
torch.set_num_threads(1)
model, turns = CrossEncoder(sys.argv[1]), json.load(sys.stdin)
model.predict(turns[0])
start = time.perf_counter()
for pairs in turns:
    model.predict(pairs)
print(time.perf_counter() - start)
"""


def seconds_of(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def beside_cross_encoder(reranker, turns, python):
    ours = sum(seconds_of(reranker._run_text, pair, MAX_RERANKED_TOKENS) for pairs in turns for pair in pairs)
    command = [python, "-c", CROSS_ENCODER, RERANKER.name]
    theirs = subprocess.run(command, input=json.dumps(turns), capture_output=True, text=True, check=True)
    report("CrossEncoder on one thread, against ours", float(theirs.stdout), ours, "s", "at least 5x")


async def main(folder, python):
    with open_to_all(folder / "notes", search="sqlite") as settings:
        async with open_site(settings) as site:
            reranker, turns = site.meaning.networks.reranker, []
            score = reranker.score
            reranker.score = lambda asked, texts: (
                turns[-1].extend((asked, text) for text in texts) or score(asked, texts)
            )
            waits, work, passes = [], [], []
            for case in read_cases(folder / "questions.jsonl")[:QUESTIONS]:
                turns.append([])
                start, start_work = time.perf_counter(), time.process_time()
                await site.agent.answer(Request(case.question), lambda event: None, Trace())
                waits.append(time.perf_counter() - start)
                work.append(time.process_time() - start_work)
                passes.append(seconds_of(reranker._run, NINETY_TOKENS))
            for name, times in (("a quoted turn, waiting", waits), ("a quoted turn, processor time", work)):
                report(name, 1000 * statistics.median(times), 1000 * statistics.median(passes), "ms", "35x")
            if python:
                beside_cross_encoder(reranker, list(filter(None, turns)), python)


if __name__ == "__main__":
    uvloop.run(main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None))
