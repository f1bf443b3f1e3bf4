"""The first draft of an application's page. Its prose is nothing but the owner's own cited sentences."""

import textwrap
from collections import Counter
from collections.abc import Collection

import yaml

from corpus_server.access.roles import ITS_INVITE
from corpus_server.access.scope import Audience, Scope
from corpus_server.agent.career.timeline.entries import timeline_of
from corpus_server.agent.quoting.quotations import fenced
from corpus_server.agent.turn import Answer, Citation
from corpus_server.corpus.page_blocks import LANGUAGE
from corpus_server.index.library import Library
from corpus_server.owner.applications import Application
from corpus_server.owner.writing.new_note import write_file

FOLDER = "applications"
SENTENCES, CARDS = 5, 3
LEAST_WORDS = 6


def draft_page(library: Library, application: Application, fit: Answer, homes: Collection[str]) -> str:
    """Its path, which is none of the `homes` that earlier links would open. It is unlisted, so no answer quotes it."""
    scope = library.scope(Audience(application.role))
    proofs = [fit.citations[n - 1] for point in fit.fit if point.verdict == "met" for n in point.citations[:1]]
    sentences = dict.fromkeys(_quote(one) for one in proofs if _stands_alone(one, scope))
    read = {note.path for note in timeline_of(scope).notes}
    cited = Counter(one.path for one in fit.citations if one.path not in read and not _is_answer(one.path, scope))
    advert = textwrap.indent(application.advert, "  ")
    sections = {
        "What I would bring": "\n\n".join(list(sentences)[:SENTENCES]),
        "Your advert, point by point": _block(f"show: fit\nadvert: |\n{advert}"),
        "Read more": _cards([path for path, _ in cited.most_common(CARDS)]),
        "So far": _block("show: timeline") if timeline_of(scope).entries else "",
        "Ask me anything": _block("show: chat"),
    }
    text = "\n\n".join(
        [
            _block("show: actions\nactions: [call, message]"),
            *(f"## {name}\n\n{body}" for name, body in sections.items() if body),
        ]
    )
    fields = {"title": f"For {application.company}", "layout": "wide", "unlisted": True}
    return write_file(library, FOLDER, application.company, fields, text, [ITS_INVITE], taken=homes)


def _stands_alone(citation: Citation, scope: Scope) -> bool:
    """A copy of a `verbatim` note's words would not be one, and a scrap of a list says nothing by itself."""
    note = scope.collection.notes.get(citation.path)
    is_sentence = len(citation.quote.split()) >= LEAST_WORDS and "\n" not in citation.quote
    return bool(note and is_sentence and not note.meta.verbatim and not citation.speaker)


def _is_answer(path: str, scope: Scope) -> bool:
    return path.startswith(f"{scope.site.answers}/")


def _quote(citation: Citation) -> str:
    return _block(_as_yaml(show="quote", note=citation.path, text=citation.quote))


def _cards(paths: list[str]) -> str:
    return _block(_as_yaml(show="cards", notes=paths)) if paths else ""


def _as_yaml(**keys: object) -> str:
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False)


def _block(settings: str) -> str:
    return fenced(settings.rstrip(), LANGUAGE)
