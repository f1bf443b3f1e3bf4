"""The first draft of an application's page. Its prose is nothing but the owner's own cited sentences."""

import textwrap
from collections import Counter
from collections.abc import Collection

import yaml

from corpus_server.access.scope import Scope
from corpus_server.agent.grounding import speech
from corpus_server.agent.quoting.quotations import fenced
from corpus_server.agent.quoting.selection import LEANS_BACK
from corpus_server.agent.turn import Answer, Citation
from corpus_server.console.applications import Application
from corpus_server.console.auditing.effects import roles_reading
from corpus_server.console.writing.new_note import free_path, note_content, write_at
from corpus_server.corpus.note import ITS_INVITE, Note
from corpus_server.corpus.page_blocks import LANGUAGE, has_whole_sentences
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.profile.profile import profile_of

FOLDER = "applications"
SENTENCES = 5
CARDS = 3
LEAST_WORDS = 6


def unused_page(library: Library, company: str, homes: Collection[str]) -> str:
    """Return a path for a new application's page.

    It is none of `homes`, which earlier links open, and no note's `invite_home`.
    """
    answered = (note.meta.invite_home for note in library.vault.notes.values())
    return free_path(library, FOLDER, company, {*homes, *answered})


def page_of(library: Library, application: Application) -> Note | None:
    """Return an application's page. A private note that happens to lie at its path is refused."""
    note = library.vault.notes.get(application.page)
    if not note:
        return None
    is_meant = ITS_INVITE in (note.meta.roles or ()) or application.role in roles_reading(library, note.path)
    if not is_meant:
        raise AskmeError(
            f"{note.file} lies where this application's page belongs. Rename it, "
            f"or give it `roles: [{ITS_INVITE}]` if {application.company} is to read it."
        )
    return note


def draft_page(library: Library, application: Application, fit: Answer) -> None:
    """Write the page. It is unlisted, so that no answer quotes it."""
    scope = library.scope(application.audience)
    proofs = []
    for point in fit.fit:
        if point.verdict == "met" and point.citations:
            number = point.citations[0]  # counted from 1
            proofs.append(fit.citations[number - 1])
    sentences = dict.fromkeys(_quote(proof) for proof in proofs if _stands_alone(proof, scope))
    profile_paths = {note.path for note in profile_of(scope).pages}
    cited = Counter(
        citation.path
        for citation in fit.citations
        if citation.path not in profile_paths and not _is_answer(citation.path, scope)
    )
    advert = textwrap.indent(application.advert, "  ")
    sections = {
        "What I would bring": "\n\n".join(list(sentences)[:SENTENCES]),
        "Your advert, point by point": _block(f"show: fit\nadvert: |\n{advert}"),
        "Read more": _cards([path for path, _ in cited.most_common(CARDS)]),
        "So far": _block("show: timeline") if profile_of(scope).entries else "",
    }
    text = "\n\n".join(
        [
            _block("show: actions\nactions: [call, message]"),
            _block("show: chat"),
            *(f"## {name}\n\n{body}" for name, body in sections.items() if body),
        ]
    )
    fields = {"title": f"For {application.company}", "layout": "wide", "unlisted": True}
    write_at(library, application.page, note_content(library, FOLDER, fields, text, [ITS_INVITE]))


def _stands_alone(citation: Citation, scope: Scope) -> bool:
    """Return whether a quotation can be put on the page by itself.

    It must be the owner's own whole sentences, from a note that is not `verbatim`. It must not be very short, begin
    with a yes, or lean on the sentence before it.
    """
    note = scope.collection.notes.get(citation.path)
    quote = citation.quote
    if not note or note.meta.verbatim or citation.speaker or not has_whole_sentences(note, quote):
        return False
    return len(quote.split()) >= LEAST_WORDS and not (speech.YES.match(quote) or LEANS_BACK.match(quote))


def _is_answer(path: str, scope: Scope) -> bool:
    return path.startswith(f"{scope.site.answers}/")


def _quote(citation: Citation) -> str:
    return _block(_as_yaml(show="quote", note=citation.path, text=citation.quote))


def _cards(paths: list[str]) -> str:
    if not paths:
        return ""
    return _block(_as_yaml(show="cards", notes=paths))


def _as_yaml(**keys: object) -> str:
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False)


def _block(settings: str) -> str:
    return fenced(settings.rstrip(), LANGUAGE)
