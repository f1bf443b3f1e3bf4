"""Asking from the terminal: one question, or a file of them."""

import sys
from pathlib import Path

import click
import msgspec
from click.core import ParameterSource

from corpus_server.agent.turn import ignore_events
from corpus_server.cli.common import json_flag, run, say, say_json, say_table, search_flag, with_settings
from corpus_server.corpus.text import shorten
from corpus_server.errors import AskmeError
from corpus_server.settings import Settings

SHOWN_CHARACTERS = 240  # of a wrong answer
role_flag = click.option("--role", default="public", show_default=True, help="Ask as this role.")


@click.command()
@click.argument("question")
@role_flag
@json_flag
@search_flag
@with_settings
def ask(settings: Settings, question: str, role: str, as_json: bool) -> None:
    """Ask one question, through the same agent as visitors."""
    from corpus_server.access.scope import Audience
    from corpus_server.agent.turn import MAX_QUESTION_CHARACTERS, Answer, ClarifyingQuestion, Request, Trace
    from corpus_server.conversations.present import closing
    from corpus_server.site import open_site

    if not question.strip() or len(question) > MAX_QUESTION_CHARACTERS:
        raise AskmeError(f"A question must have between 1 and {MAX_QUESTION_CHARACTERS:,} characters.")

    async def turn() -> Answer | ClarifyingQuestion:
        async with open_site(settings) as site:
            audience = Audience(site.library.roles.require(role).name)
            text = question.encode(errors="replace").decode()  # an argument may have bytes that are not UTF-8
            return await site.agent.answer(Request(text, audience), ignore_events, Trace())

    outcome = run(turn())
    if as_json:
        _, data = closing(outcome)
        say_json(data)
        return
    say(outcome.content + "\n")
    if isinstance(outcome, ClarifyingQuestion):
        say_table([("-", option) for option in outcome.options])
        return
    say_table([(f"[{citation.n}]", citation.title, citation.path) for citation in outcome.citations])
    label = "Nearest:" if outcome.abstained else "See:"
    say_table([(label, note.title, note.path) for note in outcome.nearest])


@click.command("eval")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@role_flag
@json_flag
@search_flag
@with_settings
def evaluate(settings: Settings, file: Path | None, role: str, as_json: bool) -> None:
    """Measure the answers to your own questions.

    FILE has one JSON object a line, such as {"question": "Any pets?", "notes": ["about"], "answers": ["cat"]}.
    With no FILE, it asks again all that you have corrected in the console, each as the role that first asked it,
    and fails if a correction no longer holds.
    """
    if not file:
        if click.get_current_context().get_parameter_source("role") is not ParameterSource.DEFAULT:
            raise AskmeError("--role needs a FILE. A correction is always asked as the role that first asked it.")
        _check_corrections(settings, as_json=as_json)
        return

    from tqdm import tqdm

    from corpus_server import evaluation
    from corpus_server.access.scope import Audience
    from corpus_server.site import open_site

    cases = evaluation.read_cases(file)

    async def grade_all() -> list[evaluation.Graded]:
        async with open_site(settings) as site:
            audience = Audience(site.library.roles.require(role).name)
            visible = site.library.scope(audience).collection
            for path in sorted(set().union(*(case.notes for case in cases))):
                if not visible.get(path):
                    click.echo(f"The role {role} sees no note at {path!r}.", err=True)
            return [
                await evaluation.grade(site.agent, site.sandbox, audience, case)
                for case in tqdm(cases, leave=False, disable=None)
            ]

    graded = run(grade_all())
    measures = evaluation.measures(graded)
    if as_json:
        results = [
            {"question": result.case.question, "answer": result.answer, "fault": result.fault} for result in graded
        ]
        say_json(msgspec.structs.asdict(measures) | {"cases": results})
        return
    for result in graded:
        if result.fault:
            say(f"{result.fault:<10} {result.case.question}")
            say(f"{'':<10} {shorten(' '.join(result.answer.split()), SHOWN_CHARACTERS)}")
    say()
    rows = []
    for name, value in msgspec.structs.asdict(measures).items():
        shown = "-" if value is None else value
        rows.append((name.replace("_at_", "@"), shown))
    say_table(rows)


class _Checked(msgspec.Struct, frozen=True):
    question: str
    answer: str
    fault: str


def _check_corrections(settings: Settings, *, as_json: bool) -> None:
    """Ask each corrected question again, and exit with 1 if any correction no longer holds."""
    from corpus_server.agent.turn import Trace
    from corpus_server.console.correcting import request_of
    from corpus_server.site import open_site

    async def check_all() -> list[_Checked]:
        checked = []
        async with open_site(settings) as site:
            for correction in site.corrector.store.all():
                answer = await site.agent.answer(request_of(correction), ignore_events, Trace())
                checked.append(_Checked(correction.question, answer.content, site.corrector.fault(correction, answer)))
        return checked

    cases = run(check_all())
    broken = [case for case in cases if case.fault]
    if as_json:
        say_json({"cases": cases})
    else:
        for case in broken:
            say(f"{case.question}\n  {case.fault}\n  {shorten(' '.join(case.answer.split()), SHOWN_CHARACTERS)}")
        say(f"{len(cases) - len(broken)} of {len(cases)} corrections hold.")
    if broken:
        sys.exit(1)
