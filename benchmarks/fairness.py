"""How long a visitor waits while one address does its worst, with the default limits. All is on loopback.

    python benchmarks/fairness.py SET ADVERTS [quoted] [worded]

Each nuisance has an address of its own, so it starts with its whole allowance, and sends again as soon as it is answered.
"""

import asyncio
import json
import statistics
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count, cycle
from pathlib import Path

import psutil
import uvloop
from common import open_to_all, report, serving
from load import MODEL_SECONDS, begin, fetch, turn, with_model

from corpus_server.evaluation import read_cases

COSTLY = r"[a-m].{70}[n-z].{70}\d{5}zq"
ADDRESSES = (f"127.0.0.{n}" for n in count(2))
OFFICE = 50
IDLE_PERCENT = 5
REFUSED_PAUSE_SECONDS = 0.25


def nuisances(url, questions, adverts, page):
    """Each with how many it keeps going at once."""
    advert = cycle(adverts)
    question = cycle(questions)
    number = count()

    async def ask(address, text, patience=120):
        _, path, cookie = await begin(url, address)
        return await fetch(url, path, {"question": text}, cookie, address, patience)

    return {
        "costly greps": (60, lambda at: fetch(url, "/api/tools/corpus_grep", {"pattern": COSTLY}, address=at)),
        "searches": (60, lambda at: fetch(url, "/api/tools/corpus_search", {"query": next(question)}, address=at)),
        "long questions": (16, lambda at: ask(at, " ".join(next(question) for _ in range(100))[:12_000])),
        "adverts": (16, lambda at: ask(at, next(advert))),
        "vanishing clients": (16, lambda at: ask(at, next(question), patience=0.2)),
        "pages with a query": (60, lambda at: fetch(url, f"{page}?utm={next(number)}", address=at)),
    }


async def keep_on(send, address):
    while True:
        with suppress(TimeoutError, LookupError):
            if (await send(address))[1].startswith("HTTP/1.1 200"):
                continue
        await asyncio.sleep(REFUSED_PAUSE_SECONDS)


async def waits(url, questions, address):
    return [(await turn(url, question, address))[0] for question in questions]


async def office(url, questions):
    address = next(ADDRESSES)

    async def person(own):
        _, path, cookie = await begin(url, address)
        return ["event: answer" in (await fetch(url, path, {"question": one}, cookie, address))[1] for one in own]

    started = time.perf_counter()
    answered = await asyncio.gather(*(person(questions[at : 2 * OFFICE : OFFICE]) for at in range(OFFICE)))
    print(f"an office: {sum(map(sum, answered))} of {2 * OFFICE} answered, in {time.perf_counter() - started:.0f} s")


async def measure(folder, adverts, *, worded):
    questions = [case.question for case in read_cases(folder / "questions.jsonl")]
    own = questions[: 3 if worded else 20]
    rest = questions[20:]
    with ExitStack() as stack:
        variables = {"ASKME_RATE_LIMIT": "on"}
        if worded:
            model, _, connection = with_model(MODEL_SECONDS)
            stack.enter_context(model)
            variables |= {name: connection[name] for name in ("ASKME_PROVIDER", "ASKME_BASE_URL", "ASKME_API_KEY")}
        settings = stack.enter_context(open_to_all(folder / "notes", search="sqlite"))
        url, _ = stack.enter_context(serving(settings, **variables))
        page = json.loads((await fetch(url, "/api/notes"))[1].rpartition("\n")[2])[0]["url"]
        await waits(url, own, next(ADDRESSES))
        for name, (at_once, send) in nuisances(url, rest, adverts, page).items():
            usual = await waits(url, own, next(ADDRESSES))
            address = next(ADDRESSES)
            going = [asyncio.create_task(keep_on(send, address)) for _ in range(at_once)]
            await asyncio.sleep(1)
            beside = await waits(url, own, next(ADDRESSES))
            health = (await fetch(url, "/healthz"))[1].split()[1]
            report(f"beside {name}", statistics.mean(beside), statistics.mean(usual), "s", "3x")
            print(f"  the worst single question {max(map(float.__truediv__, beside, usual)):.1f}x; /healthz {health}")
            for task in going:
                task.cancel()
            await calm()
        await office(url, rest)
        if worded:
            print(f"the provider still words an answer: {(await turn(url, own[0], next(ADDRESSES)))[1]}")


async def calm():
    """Until all that the nuisance left behind is done."""
    while await asyncio.to_thread(psutil.cpu_percent, MODEL_SECONDS + 1) > IDLE_PERCENT:
        pass


if __name__ == "__main__":
    texts = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_text().splitlines()]
    for mode in sys.argv[3:] or ("quoted", "worded"):
        print(f"# {mode}")
        uvloop.run(measure(Path(sys.argv[1]), texts, worded=mode == "worded"))
