"""An application, from its advert to its link."""

import re
from typing import Any

from litestar import Response
from msgspec.structs import replace

from corpus_server.access.invites import DEFAULT_LIFETIME
from corpus_server.access.tokens import hashed
from corpus_server.agent.fit.own_answers import VERDICTS, verdict_notes
from corpus_server.agent.fit.report import LABELS
from corpus_server.agent.turn import Citation
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.corpus.page_blocks import MAX_ADVERT_CHARACTERS, BlockError
from corpus_server.errors import AskmeError
from corpus_server.index.languages import is_stop_word
from corpus_server.owner.applications import Application
from corpus_server.owner.auditing.effects import require_home
from corpus_server.owner.writing.application_page import draft_page, page_of, unused_page
from corpus_server.owner.writing.new_note import write_note
from corpus_server.owner.writing.verdicts import drop_verdict, set_verdict
from corpus_server.search.answers.written import is_an_answer
from corpus_server.web.console.editor import editor_url
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.console.invites import show_link
from corpus_server.web.problems import not_found

MAX_COMPANY_CHARACTERS = 100
DRAFTING_SECONDS = 60
QUESTIONS_SHOWN = 5


def _list(console: Console, problem: str = "") -> Response[Any]:
    site = console.site
    rows = [
        (one, site.invites.get(one.invite or ""), site.review.asked_under(one.invite or "", QUESTIONS_SHOWN))
        for one in site.applications.all()
    ]
    return console.page("applications", 400 if problem else 200, rows=rows, form=console.form, problem=problem)


@console_route("GET", "/applications")
def applications(console: Console) -> Response[Any]:
    return _list(console)


@console_route("POST", "/applications")
def begin(console: Console) -> Response[Any]:
    company, advert = " ".join(console.field("company").split()), _as_plain_text(console.field("advert"))
    try:
        if not (company and advert and console.field("role")):
            raise AskmeError("Give the company, the role and the advert.")
        if len(company) > MAX_COMPANY_CHARACTERS or len(advert) > MAX_ADVERT_CHARACTERS:
            limits = f"{MAX_COMPANY_CHARACTERS} characters, and an advert {MAX_ADVERT_CHARACTERS:,}"
            raise AskmeError(f"A company's name can have {limits}.")
        role = console.site.library.roles.require(console.field("role"))
    except AskmeError as error:
        return _list(console, str(error))
    application_id = hashed(console.token)[:16]
    if console.site.applications.add(application_id, company, role.name, advert):
        console.record(f"began the application to {company}")
    return see(f"/admin/applications/{application_id}")


def _as_plain_text(pasted: str) -> str:
    """Without the control characters that a PDF's text brings, which YAML refuses, or a comment's mark."""
    pasted = re.sub("%+", "%", pasted)
    lines = ("".join(c if c.isprintable() else " " * c.isspace() for c in line) for line in pasted.splitlines())
    return "\n".join(line.rstrip() for line in lines).strip()


def _application(console: Console) -> Application:
    if not (application := console.site.applications.get(console.subject)):
        raise not_found()
    return application


def _with_its_page(console: Console) -> Application:
    site = console.site
    with site.state.transaction():
        if (application := _application(console)).page:
            return application
        homes = [*(invite.home for invite in site.invites.all()), *(one.page for one in site.applications.all())]
        site.applications.set_page(application.id, page := unused_page(site.library, application.company, homes))
    return replace(application, page=page)


def _steps(console: Console, problem: str = "") -> Response[Any]:
    site, application = console.site, _application(console)
    scope, answer, unread = site.library.scope(application.audience), None, ""
    try:
        answer = console.web.fits.of(application.advert, application.audience)
    except BlockError as error:
        unread = str(error)
    page, in_the_way = None, ""
    try:
        page = page_of(site.library, application)
    except AskmeError as error:
        in_the_way = str(error)
    return console.page(
        "application",
        400 if problem else 200,
        application=application,
        answer=answer,
        unread=unread,
        labels=LABELS,
        own_verdicts=[one.requirement for one in answer.fit if verdict_notes(one.requirement, scope)] if answer else [],
        written={
            one.title: editor_url(one.file) for one in scope.collection.notes.values() if is_an_answer(one, scope)
        },
        page=page,
        in_the_way=in_the_way,
        edit=page and editor_url(page.file, role=application.role, application=application.id),
        invite=site.invites.get(application.invite or ""),
        lifetime=DEFAULT_LIFETIME,
        form=console.form,
        problem=problem,
    )


@console_route("GET", "/applications/{subject:str}")
def steps(console: Console) -> Response[Any]:
    return _steps(console)


@console_route("POST", "/applications/{subject:str}/answer")
def write_answer(console: Console) -> Response[Any]:
    """It is for this company alone unless the owner says otherwise, since "our mission" means whoever reads it."""
    site, title, text = console.site, console.field("title"), console.field("text")
    try:
        application = _with_its_page(console)
        role, home = (application.role, "") if console.field("shared") else (ITS_INVITE, application.page)
        name = _short_name(application)
        if not home and re.search(rf"(?ai)(?<!\w){re.escape(name)}(?!\w)", f"{title} {text}"):
            raise AskmeError(
                f"Every {role} would read this answer and its title. Leave “{name}” out of both, "
                "or keep the answer to this application."
            )
        path = write_note(site.library, site.settings.answers, title, text, [role], invite_home=home)
        console.record(f"wrote the note {path}")
    except AskmeError as error:
        return _steps(console, str(error))
    site.library.refresh()
    return see(f"/admin/applications/{application.id}#missing")


@console_route("POST", "/applications/{subject:str}/verdict")
def give_verdict(console: Console) -> Response[Any]:
    library, requirement = console.site.library, console.field("point")
    verdict = next((one for one in VERDICTS if one == console.field("verdict")), None)
    try:
        application = _with_its_page(console)
        if not requirement:
            raise AskmeError("Say which point the verdict is on.")
        if verdict and not console.field("drop"):
            set_verdict(library, application, requirement, verdict, _evidence(console, application))
        else:
            drop_verdict(library, application, requirement)
    except AskmeError as error:
        return _steps(console, str(error))
    console.record(f"set a verdict for the application to {application.company}")
    return see(f"/admin/applications/{application.id}#verdicts")


def _evidence(console: Console, application: Application) -> Citation | str:
    """Return what was written, or else the chosen line. Words that are copied from a note are cited from there."""
    path, _, chosen = console.field("line").replace("\r", "").partition("\n")
    words = console.field("words") or chosen
    notes = console.site.library.scope(application.audience).collection.notes
    holders = [note for note in notes.values() if words and all(map(note.has, words.splitlines()))]
    holders = [note for note in holders if not note.meta.verdict and not note.meta.copied_from]
    holder = next((note for note in holders if note.path == path), next(iter(holders), None))
    return Citation(0, holder.path, holder.title, "", words) if holder else words


def _short_name(application: Application) -> str:
    """An advert seldom gives the whole."""
    words = re.findall(r"\w+", application.company)
    return next((word for word in words if not is_stop_word(word, "en")), application.company)


@console_route("POST", "/applications/{subject:str}/page")
def draft(console: Console) -> Response[Any]:
    library = console.site.library
    try:
        application = _with_its_page(console)
        if not page_of(library, application):
            if not (fit := console.web.fits.of(application.advert, application.audience, DRAFTING_SECONDS)):
                raise AskmeError("The fit is still being worked out. Try again in a moment.")
            draft_page(library, application, fit)
            console.record(f"drafted the page {application.page}")
            library.refresh()
    except (AskmeError, BlockError) as error:
        return _steps(console, str(error))
    file = note.file if (note := library.vault.notes.get(application.page)) else f"{application.page}.md"
    return see(editor_url(file, role=application.role, application=application.id))


@console_route("POST", "/applications/{subject:str}/link")
def link(console: Console) -> Response[Any]:
    site, token = console.site, console.token
    try:
        with site.state.transaction():
            application = _application(console)
            if not (invite := site.invites.made_with(token)):
                if (earlier := site.invites.get(application.invite or "")) and earlier.state == "active":
                    raise AskmeError("This application has a link already. To make another, revoke that one first.")
                if not (page := page_of(site.library, application)):
                    raise AskmeError("Draft the page first.")
                role = site.library.roles.require(application.role)
                invite, _ = site.invites.create(
                    role,
                    label=application.company,
                    lifetime=console.field("expires") or DEFAULT_LIFETIME,
                    token=token,
                    home=require_home(site.library, page.path, role),
                    notify=bool(console.field("notify")),
                )
                site.applications.set_invite(application.id, invite.id)
                console.record(f"made the invite {invite.id}")
        if invite.state != "active":
            raise AskmeError(f"The link that this form made is {invite.state}.")
    except AskmeError as error:
        return _steps(console, str(error))
    return show_link(console, f"{site.settings.site_url}/i/{token}", invite)


@console_route("POST", "/applications/{subject:str}/delete")
def delete(console: Console) -> Response[Any]:
    if console.site.applications.delete(console.subject):
        console.record("deleted an application")
    return see("/admin/applications")


ROUTES = [applications, begin, steps, write_answer, give_verdict, draft, link, delete]
