"""Correcting an answer, and running the corrections again."""

from typing import Any

import msgspec
from litestar import Response
from markupsafe import Markup
from msgspec.structs import replace

from corpus_server.access.invites import Invites
from corpus_server.access.roles import PUBLIC
from corpus_server.agent.agent import Agent
from corpus_server.agent.turn import Answer
from corpus_server.console.auditing.effects import own_page_of
from corpus_server.console.correcting import MAX_SPOTS, Corrector, asker_of, request_of, require_question
from corpus_server.console.writing.new_note import write_note
from corpus_server.console.writing.replacing import write_answer
from corpus_server.conversations.present import to_html
from corpus_server.conversations.review import Review
from corpus_server.conversations.store import Conversations, Turn
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.corrections.store import Correction, Spot
from corpus_server.errors import AskmeError
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.console.turn_view import view_of
from corpus_server.web.problems import not_found

RUN_AT_ONCE = 100  # corrections whose questions one request asks again


class CorrectionsConsole(Console):
    corrector: Corrector
    agent: Agent
    invites: Invites
    conversations: Conversations
    review: Review


def _turn(console: CorrectionsConsole) -> Turn:
    turn = console.review.turn(console.path_id)
    if not turn:
        raise not_found()
    return turn


def _as_asked(console: CorrectionsConsole, turn: Turn) -> Correction:
    """Return the start of a correction: the turn's question, its asker and the page it was asked on, with no spots."""
    conversation = console.conversations.get(turn.conversation)
    if not conversation:
        raise not_found()
    invite = console.invites.get(conversation.invite or "")
    home = own_page_of(console.library, invite)
    return Correction("right", turn.question, (), conversation.role, home, turn.about)


def _html(answer: Answer) -> Markup:
    return Markup(to_html(answer.content, answer.citations))


def _page(console: CorrectionsConsole, problem: str = "") -> Response[Any]:
    """Show a turn, how it would be answered now, and the sentences that could be used instead."""
    turn = _turn(console)
    corrector = console.corrector
    asked = _as_asked(console, turn)
    asker = asker_of(asked)
    now = console.wait(console.agent.quote(request_of(asked)))
    if console.query("note"):
        choices = corrector.sentences_of(console.query("note"), asker)
    else:
        choices = corrector.choices(console.query("find") or turn.question, asker)
    cited = {Spot(citation.path, citation.quote): citation.title for citation in (*now.citations, *turn.citations)}
    is_as_before = turn.answer and turn.answer.content == now.content
    html_now = "" if is_as_before else _html(now)
    return console.form_page(
        "correct",
        problem,
        view=view_of(turn),
        asked=asked,
        now=html_now,
        cited=cited,
        choices=choices,
        find=console.query("find"),
        whole=console.query("note"),
        saved=console.query("saved") and not problem,
    )


@console_route("GET", "/correct/{id:str}")
def correct_page(console: CorrectionsConsole) -> Response[Any]:
    return _page(console)


@console_route("POST", "/correct/{id:str}/right")
def approve(console: CorrectionsConsole) -> Response[Any]:
    """Store "This is right" for a turn."""
    turn = _turn(console)
    spots = tuple(Spot(citation.path, citation.quote) for citation in turn.citations[:MAX_SPOTS])
    try:
        _require_approvable(console, turn)
        _store(console, turn, replace(_as_asked(console, turn), spots=spots))
    except AskmeError as error:
        return _page(console, str(error))
    if console.field("back") == "gaps":
        return redirect_to("/admin/gaps#sure")
    return redirect_to(f"/admin/conversations/{turn.conversation}#{turn.id}")


def _require_approvable(console: CorrectionsConsole, turn: Turn) -> None:
    """Refuse to approve an answer that was uncertain, or that depended on an earlier question.

    Approving the answer to "When did you build it?" would give that answer whatever "it" then meant.
    """
    if turn.answer and turn.answer.uncertain:
        raise AskmeError("These were only the closest notes. Tick the words that do answer it.")
    earlier = [other for other in console.conversations.turns(turn.conversation) if other.created < turn.created]
    if turn.citations and any(other.citations for other in earlier):
        alone = console.wait(console.agent.quote(request_of(_as_asked(console, turn))))
        if {cited.path for cited in alone.citations}.isdisjoint(cited.path for cited in turn.citations):
            raise AskmeError("This leant on an earlier question. Reword it to stand alone, and tick its words.")


@console_route("POST", "/correct/{id:str}")
def correct(console: CorrectionsConsole) -> Response[Any]:
    """Store "Use this instead", with words that were picked or written, or "Never quote this"."""
    turn = _turn(console)
    asked = replace(_as_asked(console, turn), question=console.field("question"))
    if console.field("anywhere"):
        asked = replace(asked, about="")
    try:
        require_question(asked.question)
        if console.field("never"):
            correction = replace(asked, kind="never", spots=_spots(console, "never"))
        elif console.field("write"):
            correction = replace(asked, kind="use", spots=(Spot(_write(console, asked)),))
        else:
            correction = replace(asked, kind="use", spots=_spots(console, "spot"))
        _store(console, turn, correction)
    except AskmeError as error:
        return _page(console, str(error))
    return redirect_to(f"/admin/correct/{turn.id}?saved=yes")


def _spots(console: CorrectionsConsole, field: str) -> tuple[Spot, ...]:
    try:
        return tuple(msgspec.json.decode(value, type=Spot) for value in console.form.get(field, []))
    except msgspec.DecodeError as error:
        raise AskmeError("That choice could not be read. Choose again.") from error


def _write(console: CorrectionsConsole, asked: Correction) -> str:
    """Write the typed answer as a note, and return its path."""
    library = console.library
    text = console.field("text")
    roles = console.ticked_roles()
    if asked.home and not roles:
        path = write_note(library, library.settings.answers, asked.question, text, [ITS_INVITE], invite_home=asked.home)
    elif asked.role and {asked.role, PUBLIC}.isdisjoint(roles):
        readers = "everyone" if asked.role == PUBLIC else asked.role
        raise AskmeError(f"Tick {readers}, or whoever asked cannot read it.")
    else:
        path = write_answer(library, asked.question, text, roles)
    console.record(f"wrote the note {path}")
    library.refresh()
    return path


def _store(console: CorrectionsConsole, turn: Turn, correction: Correction) -> None:
    console.corrector.correct(correction)
    if correction.kind != "never":
        console.review.mark_read(turn)
    deed = "corrected an answer" if correction.kind != "right" else "approved an answer"
    console.record(deed)


@console_route("GET", "/corrections")
def corrections(console: CorrectionsConsole) -> Response[Any]:
    """List the corrections. A run asks a hundred of their questions again, with no provider and so at no cost."""
    corrector = console.corrector
    every = corrector.store.all()
    faults = {correction.id: corrector.lost(correction) for correction in every if correction.kind != "never"}
    answers = {}
    # `?run=100` asks again from that place in the list. Without it, none is asked.
    start = int(console.query("run")[:6]) if console.query("run").isdecimal() else len(every)
    for correction in every[start : start + RUN_AT_ONCE]:
        answer = console.wait(console.agent.quote(request_of(correction)))
        faults[correction.id] = corrector.fault(correction, answer)
        answers[correction.id] = _html(answer)
    return console.page(
        "corrections",
        corrections=sorted(every, key=lambda correction: not faults.get(correction.id)),
        faults=faults,
        answers=answers,
        following=start + RUN_AT_ONCE if start + RUN_AT_ONCE < len(every) else 0,
    )


@console_route("POST", "/corrections/{id:str}/delete")
def take_back(console: CorrectionsConsole) -> Response[Any]:
    console.corrector.store.delete(console.path_id)
    console.record("took back a correction")
    return redirect_to("/admin/corrections")


ROUTES = [correct_page, approve, correct, corrections, take_back]
