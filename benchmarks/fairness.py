"""How long a visitor waits while one address does its worst, with the default limits. All is on loopback.

    python benchmarks/fairness.py SET ADVERTS [quoted] [worded]

Each nuisance has an address of its own, so it starts with its whole allowance, and sends again as soon as it is answered.
"""

import asyncio
import statistics
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count, cycle, islice
from pathlib import Path

import psutil
import uvloop
from bare_client import begin, fetch, turn
from common import lines_of, open_to_all, report, serving
from load import MODEL_SECONDS, slow_provider

from corpus_server.evaluation import read_cases

COSTLY = r"[a-m].{70}[n-z].{70}\d{5}zq"
ADDRESSES = (f"127.0.0.{n}" for n in count(2))
OFFICE = 50
IDLE_PERCENT = 5
REFUSED_PAUSE_SECONDS = 0.25


def nuisances(url, questions, adverts, page):
    """Return each way to be a nuisance: how many it keeps going at once, and a function that sends one from an address."""
    next_adverts = cycle(adverts)
    next_questions = cycle(questions)
    numbers = count()

    def costly_grep(address):
        return fetch(url, "/api/tools/corpus_grep", {"pattern": COSTLY}, address=address)

    def search(address):
        return fetch(url, "/api/tools/corpus_search", {"query": next(next_questions)}, address=address)

    async def long_question(address):
        conversation = await begin(url, address)
        return await conversation.ask(" ".join(islice(next_questions, 100))[:12_000])

    async def advert(address):
        conversation = await begin(url, address)
        return await conversation.ask(next(next_adverts))

    async def vanishing_client(address):
        conversation = await begin(url, address)
        return await conversation.ask(next(next_questions), patience=0.2)

    def page_with_a_query(address):
        return fetch(url, f"{page}?utm={next(numbers)}", address=address)

    return {
        "costly greps": (60, costly_grep),
        "searches": (60, search),
        "long questions": (16, long_question),
        "adverts": (16, advert),
        "vanishing clients": (16, vanishing_client),
        "pages with a query": (60, page_with_a_query),
    }


async def keep_on(send, address):
    while True:
        with suppress(TimeoutError, LookupError):
            reply = await send(address)
            if reply.status == "200":
                continue
        await asyncio.sleep(REFUSED_PAUSE_SECONDS)


async def waits(url, questions):
    """Return the seconds that each question takes, for a visitor at a new address."""
    address = next(ADDRESSES)
    return [(await turn(url, question, address)).seconds for question in questions]


async def office(url, questions):
    """Print how many questions are answered when many people at one address ask two each."""
    address = next(ADDRESSES)
    answered = []

    async def person(number):
        conversation = await begin(url, address)
        for question in (questions[number], questions[OFFICE + number]):
            reply = await conversation.ask(question)
            answered.append("event: answer" in reply.text)

    started = time.perf_counter()
    await asyncio.gather(*map(person, range(OFFICE)))
    print(f"an office: {answered.count(True)} of {2 * OFFICE} answered, in {time.perf_counter() - started:.0f} s")


async def beside(name, at_once, send, url, questions):
    """Report a visitor's wait beside one nuisance, against their wait without it."""
    usual = await waits(url, questions)
    address = next(ADDRESSES)
    senders = [asyncio.create_task(keep_on(send, address)) for _ in range(at_once)]
    await asyncio.sleep(1)
    disturbed = await waits(url, questions)
    health = await fetch(url, "/healthz")
    worst = max(now / before for now, before in zip(disturbed, usual, strict=True))
    report(f"beside {name}", statistics.mean(disturbed), statistics.mean(usual), "s", "3x")
    print(f"  the worst single question {worst:.1f}x; /healthz {health.status}")
    for sender in senders:
        sender.cancel()
    await calm()


async def measure(folder, adverts, *, worded):
    questions = [case.question for case in read_cases(folder / "questions.jsonl")]
    visitors_questions = questions[:3] if worded else questions[:20]
    other_questions = questions[20:]
    with ExitStack() as stack:
        provider = stack.enter_context(slow_provider(MODEL_SECONDS)) if worded else {}
        settings = stack.enter_context(open_to_all(folder / "notes", search="sqlite"))
        url, _ = stack.enter_context(serving(settings, ASKME_RATE_LIMIT="on", **provider))
        page = (await fetch(url, "/api/notes")).json()[0]["url"]
        await waits(url, visitors_questions)  # warms the caches
        for name, (at_once, send) in nuisances(url, other_questions, adverts, page).items():
            await beside(name, at_once, send, url, visitors_questions)
        await office(url, other_questions)
        if worded:
            last = await turn(url, visitors_questions[0], next(ADDRESSES))
            print(f"the provider still words an answer: {last.model_calls > 0}")


async def calm():
    """Wait until all that a nuisance left behind is done."""
    while await asyncio.to_thread(psutil.cpu_percent, MODEL_SECONDS + 1) > IDLE_PERCENT:
        pass


if __name__ == "__main__":
    texts = [advert["text"] for advert in lines_of(Path(sys.argv[2]))]
    for mode in sys.argv[3:] or ("quoted", "worded"):
        print(f"# {mode}")
        uvloop.run(measure(Path(sys.argv[1]), texts, worded=mode == "worded"))
