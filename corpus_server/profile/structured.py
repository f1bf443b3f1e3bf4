"""The entries of a CV that was kept as data, read back from the layout that `cv_data.writing` gives it."""

from collections.abc import Iterator

from corpus_server.corpus.cv_data.record import HEADINGS, PART_BREAK
from corpus_server.corpus.note import Note
from corpus_server.profile.entry import Entry, EntryKind
from corpus_server.profile.periods import period_in
from corpus_server.profile.vocabulary import has, is_break, is_job_title

SECTION_LEVEL = 2
ENTRY_LEVEL = 3
_KINDS: dict[str, EntryKind] = {HEADINGS["job"]: "job", HEADINGS["education"]: "education"}


def read_entries(note: Note) -> Iterator[Entry]:
    """Yield the entries of a CV that was made from data.

    An entry whose dates cannot be read is left out here, though it stays on the CV's page.
    """
    kind = _KINDS.get(note.title)
    headings = [at for at, block in enumerate(note.blocks) if block.level]
    for at, end in zip(headings, [*headings[1:], len(note.blocks)], strict=False):
        block = note.blocks[at]
        if block.level <= SECTION_LEVEL:
            kind = _KINDS.get(block.text)
        written = period_in(note.blocks[at + 1].text.partition(PART_BREAK)[0]) if at + 1 < end else None
        # The dates must open the line under the entry's heading, after one short word at most.
        if not kind or block.level != ENTRY_LEVEL or not written or written.start > len("Summer "):
            continue
        title, _, employer = block.text.partition(PART_BREAK)
        is_only_a_name = has("schools", title) if kind == "education" else not (is_job_title(title) or is_break(title))
        if not employer and is_only_a_name:
            employer = title
            title = ""
        own_kind = "break" if is_break(title) and not employer else kind
        details = tuple(range(at + 1, end))
        yield Entry(own_kind, title, employer, written.period, note.path, (at, at + 1), details, "structured")
