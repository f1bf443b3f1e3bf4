"""Questions about the notes as a whole: what they cover, and which is newest."""

from datetime import UTC, datetime

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent import opening
from corpus_server.agent.markers import as_text
from corpus_server.agent.quoting.answer import quoted
from corpus_server.agent.quoting.selection import opening_of
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Source
from corpus_server.corpus.dates import spelled_date
from corpus_server.index.languages import analyse
from corpus_server.tools.results import MapResult
from retrieval_mcp.tools import Map

MAP_ENTRIES = 24
LISTED = 6


async def topics(tools: Toolbox, scope: Scope) -> Answer:
    """Answer "What do you write about?" from the folders, the tags and the notes that are linked to most."""
    outline = await tools.call(Map(budget=MAP_ENTRIES), MapResult)
    if not outline.total:
        return Answer("There are no notes here yet.", confidence=0.0, abstained=True)
    how_many = "is one note" if outline.total == 1 else f"are {outline.total} notes"
    parts = [f"There {how_many} here."]
    folders = scope.collection.as_shown(scope.collection.folders[""]).folders
    top = sorted(folders, key=lambda folder: -folder.count)[:LISTED]
    if top:
        parts.append(
            "They are filed under " + ", ".join(f"{as_text(folder.name)} ({folder.count})" for folder in top) + "."
        )
    if outline.tags:
        parts.append("My commonest tags are " + ", ".join(map(as_text, list(outline.tags)[:LISTED])) + ".")
    central = outline.notes[:LISTED]
    parts.append("The ones I link to most are " + ", ".join(f"*{as_text(note.title)}*" for note in central) + ".")
    return Answer(" ".join(parts), nearest=tuple(Source(note.path, note.title, note.url) for note in central))


async def latest(question: str, tools: Toolbox, scope: Scope) -> Answer | None:
    """Answer with the newest note of the folder that is named, or else of the writings, or else of all.

    Return None if no note has a date.
    """
    today = f"{datetime.now(UTC):%Y-%m-%d}"
    asked = set(analyse(question, "en").split())
    dated = []
    for note in scope.collection.notes.values():
        if note.meta.date and note.meta.date <= today and not scope.speaker_of(note):
            dated.append(note)
    folders = {note.folder for note in dated}
    named_folders = {folder for folder in folders if asked.intersection(analyse(folder, "en").split())}
    named = [note for note in dated if note.folder in named_folders]
    writings = [note for note in dated if scope.site.sections.place(note.path)[0] == "writings"]
    newest = max(named or writings or dated, key=lambda note: note.meta.date, default=None)
    if not newest:
        return None
    lead = f"The latest is *{as_text(newest.title)}*, dated {spelled_date(newest.meta.date)}."
    answer = quoted(opening_of(await opening.read(tools, newest.path))[:1], opening=lead)
    return replace(answer, nearest=(Source(newest.path, newest.title, scope.collection.url(newest)),))
