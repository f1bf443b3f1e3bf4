"""What a quoted turn costs, beside one pass of the reranker; and the models' speed, beside sentence-transformers'.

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

from corpus_server.agent.turn import Request, Trace, ignore_events
from corpus_server.evaluation import read_cases
from corpus_server.inference.catalogue import RERANKER, RETRIEVER
from corpus_server.inference.networks import MAX_EMBEDDED_TOKENS, MAX_RERANKED_TOKENS
from corpus_server.site import open_site

QUESTIONS = 50
EMBEDDED_TEXTS = 500
NINETY_TOKENS = list(range(2000, 2090))
THEIR_PROGRAM = """
import json, sys, time, torch
from sentence_transformers import CrossEncoder, SentenceTransformer
torch.set_num_threads(1)
if sys.argv[1] == "rerank":
    run = CrossEncoder(sys.argv[2]).predict
else:
    run = SentenceTransformer(sys.argv[2]).encode
batches = json.load(sys.stdin)
run(batches[0][:8])
start = time.process_time()
for batch in batches:
    run(batch)
print(time.process_time() - start)
"""


def seconds_of(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def beside_theirs(job, model, network, limit, batches, python, target):
    """Report sentence-transformers' processor time over ours, for the same texts on one thread."""
    start = time.thread_time()
    for batch in batches:
        for text in batch:
            network._run_text(text, limit)
    ours = time.thread_time() - start
    command = [python, "-c", THEIR_PROGRAM, job, model.name]
    theirs = subprocess.run(command, input=json.dumps(batches), capture_output=True, text=True, check=True)
    report(f"sentence-transformers against ours, to {job}", float(theirs.stdout), ours, "s", target)


async def main(folder, python=None):
    with open_to_all(folder / "notes", search="sqlite") as settings:
        async with open_site(settings) as site:
            networks = site.meaning.networks
            turns = []
            score = networks.reranker.score

            def recording(asked, texts):
                turns[-1].extend((asked, text) for text in texts)
                return score(asked, texts)

            networks.reranker.score = recording
            waits = []
            work = []
            passes = []
            for case in read_cases(folder / "questions.jsonl")[:QUESTIONS]:
                turns.append([])
                start = time.perf_counter()
                start_of_work = time.process_time()
                await site.agent.answer(Request(case.question), ignore_events, Trace())
                waits.append(time.perf_counter() - start)
                work.append(time.process_time() - start_of_work)
                passes.append(seconds_of(networks.reranker._run, NINETY_TOKENS))
            for name, times in (("a quoted turn, waiting", waits), ("a quoted turn, processor time", work)):
                report(name, 1000 * statistics.median(times), 1000 * statistics.median(passes), "ms", "35x")
            if not python:
                return

            turns = [pairs for pairs in turns if pairs]
            beside_theirs("rerank", RERANKER, networks.reranker, MAX_RERANKED_TOKENS, turns, python, "at least 5x")
            texts = {}
            for pairs in turns:
                texts |= dict.fromkeys(text for _, text in pairs)
            batches = [list(texts)[:EMBEDDED_TEXTS]]
            beside_theirs("embed", RETRIEVER, networks.retriever, MAX_EMBEDDED_TOKENS, batches, python, "at least 4x")


if __name__ == "__main__":
    uvloop.run(main(Path(sys.argv[1]), *sys.argv[2:]))
