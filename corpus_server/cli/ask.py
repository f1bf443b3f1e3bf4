"""Asking from the terminal: one question, or a file of them."""

from pathlib import Path

import click
import msgspec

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
    from corpus_server.agent.turn import MAX_QUESTION_CHARACTERS, Answer, Question, Request, Trace
    from corpus_server.conversations.present import closing
    from corpus_server.site import open_site

    if not question.strip() or len(question) > MAX_QUESTION_CHARACTERS:
        raise AskmeError(f"A question must have between 1 and {MAX_QUESTION_CHARACTERS:,} characters.")

    async def turn() -> Answer | Question:
        async with open_site(settings) as site:
            audience = Audience(site.library.roles.require(role).name)
            text = question.encode(errors="replace").decode()
            return await site.agent.answer(Request(text, audience), lambda event: None, Trace())

    outcome = run(turn())
    if as_json:
        return say_json(closing(outcome)[1])
    say(outcome.content + "\n")
    if isinstance(outcome, Question):
        return say_table([("-", option) for option in outcome.options])
    say_table([(f"[{citation.n}]", citation.title, citation.path) for citation in outcome.citations])
    return say_table([("Nearest:" if outcome.abstained else "See:", note.title, note.path) for note in outcome.nearest])


@click.command("eval")
@click.argument("file", type=click.Path(path_type=Path))
@role_flag
@json_flag
@search_flag
@with_settings
def evaluate(settings: Settings, file: Path, role: str, as_json: bool) -> None:
    """Measure the answers to your own questions.

    FILE has one JSON object a line: {"question", "notes", "answers"}.
    """
    from tqdm import tqdm

    from corpus_server.access.scope import Audience
    from corpus_server.owner import evaluation
    from corpus_server.site import open_site

    cases = evaluation.read_cases(file)

    async def grade_all() -> list[evaluation.Graded]:
        async with open_site(settings) as site:
            audience = Audience(site.library.roles.require(role).name)
            visible = site.library.scope(audience).collection
            for path in sorted({path for case in cases for path in case.notes if not visible.get(path)}):
                click.echo(f"The role {role} sees no note at {path!r}.", err=True)
            return [
                await evaluation.grade(site.agent, site.sandbox, audience, case)
                for case in tqdm(cases, leave=False, disable=None)
            ]

    graded = run(grade_all())
    measures = evaluation.measures(graded)
    if as_json:
        results = [{"question": one.case.question, "answer": one.answer, "fault": one.fault} for one in graded]
        return say_json(msgspec.structs.asdict(measures) | {"cases": results})
    for one in graded:
        if one.fault:
            say(f"{one.fault:<10} {one.case.question}")
            say(f"{'':<10} {shorten(' '.join(one.answer.split()), SHOWN_CHARACTERS)}")
    say()
    values = msgspec.structs.asdict(measures)
    return say_table([(name.replace("_at_", "@"), "-" if value is None else value) for name, value in values.items()])
