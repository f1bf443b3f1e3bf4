"""The interview: one common question a page, to approve, improve, answer or skip."""

from typing import Any

import msgspec
from litestar import Response
from markupsafe import Markup

from corpus_server.access.scope import OWNER
from corpus_server.agent.agent import Agent
from corpus_server.agent.markers import as_text
from corpus_server.console import interview
from corpus_server.console.interview import QUESTIONS, THEMES, DraftSentence
from corpus_server.console.writing.replacing import live_answers_to, withdraw, write_answer
from corpus_server.conversations.present import to_html
from corpus_server.errors import AskmeError
from corpus_server.search.finder import Finder
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.problems import not_found


class InterviewConsole(Console):
    finder: Finder
    agent: Agent


@console_route("GET", "/interview")
def contents(console: InterviewConsole) -> Response[Any]:
    written = interview.written_answers(console.library)
    return console.page("interview", themes=THEMES, questions=QUESTIONS, written=written)


def _number(console: InterviewConsole) -> int:
    """Return the number of the question that the address names, from 1."""
    if console.path_id not in map(str, range(1, len(QUESTIONS) + 1)):
        raise not_found()
    return int(console.path_id)


def _question_page(console: InterviewConsole, problem: str = "") -> Response[Any]:
    number = _number(console)
    question = QUESTIONS[number - 1]
    written = interview.written_answers(console.library)
    told = console.wait(interview.told_today(question, list(console.library.roles.by_name), console.agent))
    return console.form_page(
        "question",
        problem,
        number=number,
        questions=QUESTIONS,
        written=written,
        is_settled=bool(live_answers_to(console.library, question)),
        told=[(telling, Markup(to_html(telling.answer.content, telling.answer.citations))) for telling in told],
        others=interview.other_sentences(question, told, console.library, console.finder),
        everything=console.library.scope(OWNER).collection,
    )


@console_route("GET", "/interview/{id:str}")
def question(console: InterviewConsole) -> Response[Any]:
    return _question_page(console)


@console_route("POST", "/interview/{id:str}")
def answer(console: InterviewConsole) -> Response[Any]:
    """Save an answer and go to the next question, or withdraw it."""
    library = console.library
    number = _number(console)
    library.refresh()
    try:
        if console.field("withdraw"):
            withdraw(library, live_answers_to(library, QUESTIONS[number - 1]))
            console.record(f"withdrew the answer to “{QUESTIONS[number - 1]}”")
            library.refresh()
            return redirect_to(f"/admin/interview/{number}")
        path = _save(console, QUESTIONS[number - 1])
    except AskmeError as error:
        return _question_page(console, str(error))  # with all that was typed
    console.record(f"wrote the note {path}")
    library.refresh()
    next_page = f"/admin/interview/{number + 1}" if number < len(QUESTIONS) else "/admin/interview"
    return redirect_to(next_page)


def _save(console: InterviewConsole, title: str) -> str:
    """Write the answer as a note, and return its path. It is a chosen sentence of another note, or else typed text."""
    library = console.library
    chosen = console.field("sentence")
    if not chosen:
        roles = console.ticked_roles()
        if not roles:
            raise AskmeError("Tick who may read this answer.")
        return write_answer(library, title, console.field("text"), roles)
    try:
        sentence = msgspec.json.decode(chosen, type=DraftSentence)
    except msgspec.DecodeError as error:
        raise AskmeError("That choice could not be read. Choose again.") from error
    roles = interview.readers_of(sentence, library)
    if not roles:
        raise AskmeError("That sentence has changed or been hidden since this page was opened. Choose again.")
    source = library.scope(OWNER).collection.notes[sentence.path].meta.copied_from or sentence.path
    text = "\n\n".join(map(as_text, sentence.text.splitlines()))
    return write_answer(library, title, text, roles, copied_from=source)


ROUTES = [contents, question, answer]
