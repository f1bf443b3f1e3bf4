"""Two tests of a provider: one whole turn, and the test of its model as a judge.

Both use made-up notes, so nothing of the owner's is sent.
"""

import asyncio
import tempfile
from pathlib import Path

from msgspec.structs import replace

from corpus_server.agent.llm.judge_test import Score, Scores
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.providers import open_model
from corpus_server.agent.llm.providers.failures import ModelError
from corpus_server.agent.opening import PASSAGES
from corpus_server.agent.turn import Answer, ClarifyingQuestion, Request, Trace, ignore_events
from corpus_server.corpus.text import counted
from corpus_server.errors import AskmeError
from corpus_server.inference.models import LocalModels
from corpus_server.settings import Settings
from corpus_server.site import open_site
from corpus_server.state import data_folder

QUESTION = "What cargo did your boat carry on its trips?"
# The model must call a tool to find the apples: the notes on trips fill the first search's results, and the outline
# shows only how each note begins.
FILES = {
    **{
        f"notes/trip-{n}.md": f"My boat's cargo on trip {n} is written down in another note, at the path b."
        for n in range(PASSAGES)
    },
    "notes/b.md": "This is the note. I only ever took apples across.",
    "roles/public.toml": 'allow = ["**"]',
}
_OWN_TOOL_CALLS = 1  # the search before the first round


class ProviderFailedError(AskmeError):
    """The provider refused, or gave no reply."""


async def trial_turn(settings: Settings, models: LocalModels | None = None) -> str:
    """Ask `QUESTION` of a temporary site that holds `FILES`, and return a report for the owner.

    A running site lends its local `models`, so that they are not loaded twice.
    """
    trace = Trace()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        folders = {name: f"{folder}/{name}" for name in ("notes", "roles", "data")}
        made_up = replace(settings, **folders, notes_git="", git_token="", search="sqlite", require_sandbox=False)
        async with open_site(made_up, models=models) as site:
            outcome = await site.agent.answer(Request(QUESTION), ignore_events, trace)
    return _report(outcome, trace)


async def trial_of_judge(settings: Settings) -> Score:
    """Give the model the test of a judge afresh. The site goes by this score from now on."""
    model = open_model(settings)
    assert model
    try:
        async with asyncio.timeout(settings.turn_seconds):
            return await Scores(data_folder(settings)).test(Meter(model, None, "", Trace(), ""))
    except Exception as error:  # a cut or garbled stream surfaces as any kind
        cause = error if isinstance(error, ModelError) else type(error).__name__
        raise AskmeError(f"the model could not be tested: {cause}.") from error
    finally:
        await model.close()


def _report(outcome: Answer | ClarifyingQuestion, trace: Trace) -> str:
    """Return the report on a turn that the model answered, or raise the reason why it did not."""
    if isinstance(outcome, Answer) and outcome.fallback == "provider":
        raise ProviderFailedError(trace.failure)
    if trace.failure:
        raise AskmeError(f"{trace.failure}, so visitors would get quotations.")
    tools = counted(len(trace.tools) - _OWN_TOOL_CALLS, "tool call")
    passed = sum(not verdict.problem for verdict in trace.verdicts)
    return (
        f"answers, in {counted(trace.model_calls, 'round')} with {tools} and {trace.usage.total} tokens. "
        f"The check passed {passed} of {counted(len(trace.verdicts), 'sentence')}.\n"
        f"      Asked of made-up notes: {QUESTION}\n      {' '.join(outcome.content.split())}"
    )
