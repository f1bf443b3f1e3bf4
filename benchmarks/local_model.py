"""Both provider adapters against a llama-server of your own, and how often the check stops its model.

python benchmarks/local_model.py http://127.0.0.1:8089 [QUESTIONS [PROVIDER]]
"""

import asyncio
import sys
from collections import Counter
from pathlib import Path

from common import open_to_all

from corpus_server.agent.turn import Request, Trace, ignore_events
from corpus_server.evaluation import read_cases
from corpus_server.site import open_site

ROOT = Path(__file__).parent.parent


async def main(url, count="10", only=""):
    cases = read_cases(ROOT / "tests/data/sample_questions.jsonl")[1::3][: int(count)]
    for provider, base_url in (("anthropic", url), ("openai", f"{url}/v1")):
        if only not in ("", provider):
            continue
        chosen = {"provider": provider, "base_url": base_url, "api_key": "local", "model": "local", "turn_seconds": 90}
        outcomes = Counter()
        stopped = Counter()
        with open_to_all(ROOT / "notes", search="sqlite", **chosen) as settings:
            async with open_site(settings) as site:
                for case in cases:
                    trace = Trace()
                    answer = await site.agent.answer(Request(case.question), ignore_events, trace)
                    outcomes[getattr(answer, "fallback", None) or "shown"] += 1
                    stopped.update(bool(verdict.problem) for verdict in trace.verdicts)
        print(f"{provider}: turns {dict(outcomes)}; sentences stopped {stopped[True]} of {stopped.total()}", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
