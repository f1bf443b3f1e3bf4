"""A provider's reading of a CV, for the owner to correct and confirm. A value that is not in the CV is dropped."""

from msgspec import Struct

from corpus_server.agent.evidence import element
from corpus_server.agent.llm.json_lines import objects_in
from corpus_server.agent.llm.metering import PROMPT_SHARE, Meter
from corpus_server.agent.llm.prompt import task_prompt
from corpus_server.corpus.note import Note
from corpus_server.profile.confirmed import Cv, Row
from corpus_server.profile.entry import EntryKind
from corpus_server.profile.periods import period_in


class _ProposedEntry(Struct, frozen=True):
    kind: EntryKind
    dates: str
    title: str = ""
    employer: str = ""


async def proposed_rows(note: Note, meter: Meter) -> list[Row]:
    """Ask the model for a CV's entries, and return those whose title, employer and dates are in the CV."""
    text = "\n".join(block.prose for block in note.blocks)[: int(meter.model.room * PROMPT_SHARE)]
    reply = await meter.text(meter.model.open(task_prompt("cv", element("cv", {}, text)), {}))
    cv = Cv(note)
    rows = []
    for entry in objects_in(reply, _ProposedEntry):
        dates = period_in(entry.dates)
        lines = cv.lines_with(entry.title, entry.employer, entry.dates)
        if dates and lines:
            rows.append(Row(entry.kind, entry.title, entry.employer, str(dates.period), lines))
    return rows
