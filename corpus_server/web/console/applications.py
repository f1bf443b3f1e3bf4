"""An application, from its advert to its link."""

import re
from typing import Any

from litestar import Response
from msgspec.structs import replace

from corpus_server.access.invites import DEFAULT_LIFETIME, Invite, Invites
from corpus_server.access.tokens import hashed
from corpus_server.agent.turn import Citation
from corpus_server.console.applications import Application, Applications
from corpus_server.console.auditing.effects import require_home
from corpus_server.console.writing.application_page import draft_page, page_of, unused_page
from corpus_server.console.writing.new_note import write_note
from corpus_server.console.writing.verdicts import drop_verdict, set_verdict
from corpus_server.conversations.review import Review
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.corpus.page_blocks import MAX_ADVERT_CHARACTERS, BlockError
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.fit.own_answers import VERDICTS, verdict_notes
from corpus_server.fit.report import LABELS
from corpus_server.index.languages import is_stop_word
from corpus_server.search.answers.written import is_an_answer
from corpus_server.web.console.editor import editor_url
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.console.invites import show_link
from corpus_server.web.fits import Fits
from corpus_server.web.problems import not_found

MAX_COMPANY_CHARACTERS = 100
DRAFTING_SECONDS = 60  # how long drafting a page waits for the fit
QUESTIONS_SHOWN = 5


class ApplicationsConsole(Console):
    invites: Invites
    review: Review
    applications: Applications
    database: Database
    fits: Fits


def _list(console: ApplicationsConsole, problem: str = "") -> Response[Any]:
    rows = []
    for application in console.applications.all():
        invite_id = application.invite or ""
        questions = console.review.asked_under(invite_id, QUESTIONS_SHOWN)
        rows.append((application, console.invites.get(invite_id), questions))
    return console.form_page(
        "applications",
        problem,
        rows=rows,
    )


@console_route("GET", "/applications")
def applications(console: ApplicationsConsole) -> Response[Any]:
    return _list(console)


@console_route("POST", "/applications")
def begin(console: ApplicationsConsole) -> Response[Any]:
    """Store a new application, and go to its steps."""
    company = " ".join(console.field("company").split())
    advert = _as_plain_text(console.field("advert"))
    try:
        if not (company and advert and console.field("role")):
            raise AskmeError("Give the company, the role and the advert.")
        if len(company) > MAX_COMPANY_CHARACTERS or len(advert) > MAX_ADVERT_CHARACTERS:
            limits = f"{MAX_COMPANY_CHARACTERS} characters, and an advert {MAX_ADVERT_CHARACTERS:,}"
            raise AskmeError(f"A company's name can have {limits}.")
        role = console.library.roles.require(console.field("role"))
    except AskmeError as error:
        return _list(console, str(error))
    application_id = hashed(console.token)[:16]
    if console.applications.add(application_id, company, role.name, advert):
        console.record(f"began the application to {company}")
    return redirect_to(f"/admin/applications/{application_id}")


def _as_plain_text(pasted: str) -> str:
    """Return an advert that is safe to write into a note.

    It loses `%%`, which would begin a comment, and the control characters of a PDF's text, which YAML refuses.
    """
    lines = []
    for line in re.sub("%+", "%", pasted).splitlines():
        spaced = re.sub(r"\s", " ", line)
        lines.append("".join(filter(str.isprintable, spaced)).rstrip())
    return "\n".join(lines).strip()


def _application(console: ApplicationsConsole) -> Application:
    application = console.applications.get(console.path_id)
    if not application:
        raise not_found()
    return application


def _with_page_reserved(console: ApplicationsConsole) -> Application:
    """Return the application. If it has no path for its page yet, choose one and store it."""
    with console.database.transaction():
        application = _application(console)
        if application.page:
            return application
        taken = [invite.home for invite in console.invites.all()]
        taken += [other.page for other in console.applications.all()]
        page = unused_page(console.library, application.company, taken)
        console.applications.set_page(application.id, page)
    return replace(application, page=page)


def _steps(console: ApplicationsConsole, problem: str = "") -> Response[Any]:
    """Show an application's steps: the fit, the page and the link."""
    application = _application(console)
    scope = console.library.scope(application.audience)
    answer = None
    unread = ""
    try:
        answer = console.fits.of(application.advert, application.audience)
    except BlockError as error:
        unread = str(error)
    page = None
    in_the_way = ""
    try:
        page = page_of(console.library, application)
    except AskmeError as error:
        in_the_way = str(error)
    points = answer.fit if answer else ()
    answer_notes = [note for note in scope.collection.notes.values() if is_an_answer(note, scope)]
    return console.form_page(
        "application",
        problem,
        application=application,
        answer=answer,
        unread=unread,
        labels=LABELS,
        own_verdicts=[point.requirement for point in points if verdict_notes(point.requirement, scope)],
        written={note.title: editor_url(note.file) for note in answer_notes},
        page=page,
        in_the_way=in_the_way,
        edit=editor_url(page.file, role=application.role, application=application.id) if page else None,
        invite=console.invites.get(application.invite or ""),
        lifetime=DEFAULT_LIFETIME,
    )


@console_route("GET", "/applications/{id:str}")
def steps(console: ApplicationsConsole) -> Response[Any]:
    return _steps(console)


@console_route("POST", "/applications/{id:str}/answer")
def write_answer(console: ApplicationsConsole) -> Response[Any]:
    """Write an answer as a note, for this company alone unless the owner shares it with the whole role.

    Another company that read an answer about "our mission" would take it to be about its own.
    """
    title = console.field("title")
    text = console.field("text")
    try:
        application = _with_page_reserved(console)
        if console.field("shared"):
            role, home = application.role, ""
        else:
            role, home = ITS_INVITE, application.page
        name = _short_name(application)
        if not home and re.search(rf"(?ai)(?<!\w){re.escape(name)}(?!\w)", f"{title} {text}"):
            raise AskmeError(
                f"Every {role} would read this answer and its title. Leave “{name}” out of both, "
                "or keep the answer to this application."
            )
        path = write_note(console.library, console.settings.answers, title, text, [role], invite_home=home)
        console.record(f"wrote the note {path}")
    except AskmeError as error:
        return _steps(console, str(error))
    console.library.refresh()
    return redirect_to(f"/admin/applications/{application.id}#missing")


@console_route("POST", "/applications/{id:str}/verdict")
def give_verdict(console: ApplicationsConsole) -> Response[Any]:
    """Set or drop the owner's own verdict on one requirement."""
    library = console.library
    requirement = console.field("point")
    verdict = next((known for known in VERDICTS if known == console.field("verdict")), None)
    try:
        application = _with_page_reserved(console)
        if not requirement:
            raise AskmeError("Say which point the verdict is on.")
        if verdict and not console.field("drop"):
            set_verdict(library, application, requirement, verdict, _evidence(console, application))
        else:
            drop_verdict(library, application, requirement)
    except AskmeError as error:
        return _steps(console, str(error))
    console.record(f"set a verdict for the application to {application.company}")
    return redirect_to(f"/admin/applications/{application.id}#verdicts")


def _evidence(console: ApplicationsConsole, application: Application) -> Citation | str:
    """Return the evidence for a verdict: the words that the owner typed, or else the line that they chose.

    If a note that this company can read has those words, the result is a citation of it, and the chosen line's own note
    is preferred. Otherwise it is the words alone.
    """
    path, _, chosen = console.field("line").replace("\r", "").partition("\n")  # a note's path, then its words
    words = console.field("words") or chosen
    notes = console.library.scope(application.audience).collection.notes
    holders = [note for note in notes.values() if words and all(map(note.has, words.splitlines()))]
    holders = [note for note in holders if not note.meta.verdict and not note.meta.copied_from]
    holder = next((note for note in holders if note.path == path), next(iter(holders), None))
    if holder:
        return Citation(0, holder.path, holder.title, "", words)
    return words


def _short_name(application: Application) -> str:
    """Return the first telling word of the company's name, since an advert seldom gives the whole."""
    words = re.findall(r"\w+", application.company)
    return next((word for word in words if not is_stop_word(word, "en")), application.company)


@console_route("POST", "/applications/{id:str}/page")
def draft(console: ApplicationsConsole) -> Response[Any]:
    """Draft the application's page, unless it has one, and open it in the editor."""
    library = console.library
    try:
        application = _with_page_reserved(console)
        if not page_of(library, application):
            fit = console.fits.of(application.advert, application.audience, DRAFTING_SECONDS)
            if not fit:
                raise AskmeError("The fit is still being worked out. Try again in a moment.")
            draft_page(library, application, fit)
            console.record(f"drafted the page {application.page}")
            library.refresh()
    except (AskmeError, BlockError) as error:
        return _steps(console, str(error))
    note = library.vault.notes.get(application.page)
    file = note.file if note else f"{application.page}.md"
    return redirect_to(editor_url(file, role=application.role, application=application.id))


@console_route("POST", "/applications/{id:str}/link")
def link(console: ApplicationsConsole) -> Response[Any]:
    """Make the application's invite, and show its link. The same form sent twice makes one."""
    try:
        with console.database.transaction():
            application = _application(console)
            token = console.token
            invite = console.invites.any_by_token(token) or _make_invite(console, application, token)
        if invite.state != "active":
            raise AskmeError(f"The link that this form made is {invite.state}.")
    except AskmeError as error:
        return _steps(console, str(error))
    return show_link(console, f"{console.settings.site_url}/i/{token}", invite)


def _make_invite(console: ApplicationsConsole, application: Application, token: str) -> Invite:
    """Make an invite whose home is the application's page, unless it has an active one."""
    earlier = console.invites.get(application.invite or "")
    if earlier and earlier.state == "active":
        raise AskmeError("This application has a link already. To make another, revoke that one first.")
    page = page_of(console.library, application)
    if not page:
        raise AskmeError("Draft the page first.")
    role = console.library.roles.require(application.role)
    invite, _ = console.invites.create(
        role,
        label=application.company,
        lifetime=console.field("expires") or DEFAULT_LIFETIME,
        token=token,
        home=require_home(console.library, page.path, role),
        notify=bool(console.field("notify")),
    )
    console.applications.set_invite(application.id, invite.id)
    console.record(f"made the invite {invite.id}")
    return invite


@console_route("POST", "/applications/{id:str}/delete")
def delete(console: ApplicationsConsole) -> Response[Any]:
    if console.applications.delete(console.path_id):
        console.record("deleted an application")
    return redirect_to("/admin/applications")


ROUTES = [applications, begin, steps, write_answer, give_verdict, draft, link, delete]
