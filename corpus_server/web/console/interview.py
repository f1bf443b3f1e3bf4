"""The interview: one common question a page, to approve, improve, answer or skip."""

from typing import Any

import msgspec
from litestar import Response
from markupsafe import Markup

from corpus_server.access.scope import OWNER
from corpus_server.agent.markers import as_text
from corpus_server.conversations.present import to_html
from corpus_server.errors import AskmeError
from corpus_server.owner import interview
from corpus_server.owner.interview import QUESTIONS, THEMES, Sentence
from corpus_server.owner.writing.replacing import live_answers_to, withdraw, write_answer
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.problems import not_found


@console_route("GET", "/interview")
def contents(console: Console) -> Response[Any]:
    written = interview.written_answers(console.site.library)
    return console.page("interview", themes=THEMES, questions=QUESTIONS, written=written)


def _number(console: Console) -> int:
    if console.subject not in map(str, range(1, len(QUESTIONS) + 1)):
        raise not_found()
    return int(console.subject)


def _question_page(console: Console, problem: str = "") -> Response[Any]:
    site, number = console.site, _number(console)
    question, written = QUESTIONS[number - 1], interview.written_answers(site.library)
    told = console.wait(interview.told_today(question, list(site.library.roles.by_name), site.agent))
    return console.page(
        "question",
        400 if problem else 200,
        number=number,
        questions=QUESTIONS,
        written=written,
        is_settled=bool(live_answers_to(site.library, question)),
        told=[(one, Markup(to_html(one.answer.content, one.answer.citations))) for one in told],
        others=interview.other_sentences(question, told, site.library, site.finder),
        everything=site.library.scope(OWNER).collection,
        form=console.form,
        problem=problem,
    )


@console_route("GET", "/interview/{subject:str}")
def question(console: Console) -> Response[Any]:
    return _question_page(console)


@console_route("POST", "/interview/{subject:str}")
def answer(console: Console) -> Response[Any]:
    library, number = console.site.library, _number(console)
    library.refresh()
    try:
        if console.field("withdraw"):
            withdraw(library, live_answers_to(library, QUESTIONS[number - 1]))
            console.record(f"withdrew the answer to “{QUESTIONS[number - 1]}”")
            library.refresh()
            return see(f"/admin/interview/{number}")
        path = _save(console, QUESTIONS[number - 1])
    except AskmeError as error:
        return _question_page(console, str(error))  # with all that was typed
    console.record(f"wrote the note {path}")
    library.refresh()
    return see(f"/admin/interview/{number + 1}" if number < len(QUESTIONS) else "/admin/interview")


def _save(console: Console, title: str) -> str:
    library = console.site.library
    if not (chosen := console.field("sentence")):
        if not (roles := console.ticked_roles()):
            raise AskmeError("Tick who may read this answer.")
        return write_answer(library, title, console.field("text"), roles)
    try:
        sentence = msgspec.json.decode(chosen, type=Sentence)
    except msgspec.DecodeError as error:
        raise AskmeError("That choice could not be read. Choose again.") from error
    if not (roles := interview.readers_of(sentence, library)):
        raise AskmeError("That sentence has changed or been hidden since this page was opened. Choose again.")
    source = library.scope(OWNER).collection.notes[sentence.path].meta.copied_from or sentence.path
    text = "\n\n".join(map(as_text, sentence.text.splitlines()))
    return write_answer(library, title, text, roles, copied_from=source)


ROUTES = [contents, question, answer]
