"""The embedded engine: every note's terms in `index.db`, with an FTS5 table over the passages."""

from collections.abc import Iterable, Mapping

import msgspec

from corpus_server.corpus.note import Note
from corpus_server.database import Database, to_json
from corpus_server.index.lexicon import Lexicon
from corpus_server.index.terms import MAX_PASSAGES, NoteTerms, note_terms


class TermIndex:
    """Each note's terms by its digest: in `entries` at once, and in the tables after `save`.

    A passage's row id is its note's id times MAX_PASSAGES, plus the passage's number.
    """

    def __init__(self, database: Database) -> None:
        self._use(database)
        decoder = msgspec.msgpack.Decoder(NoteTerms)
        self.entries = {digest: decoder.decode(terms) for digest, terms in database.rows("SELECT * FROM terms")}
        self._stored = {digest: terms.id for digest, terms in self.entries.items()}
        self._last_id = max(self._stored.values(), default=0)

    def _use(self, database: Database) -> None:
        database.write("CREATE TABLE IF NOT EXISTS terms (digest TEXT PRIMARY KEY, terms BLOB NOT NULL)")
        database.write("CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(labels, body, tokenize=ascii)")
        self._database = database

    def move_to(self, empty: Database) -> None:
        """Write every entry into an empty database, and use that from now on."""
        self._use(empty)
        self._stored = {}
        self.save()

    def terms_of(self, note: Note) -> NoteTerms:
        """Return a note's terms. A search that began just before an edit may still ask for those of the old version."""
        return self.entries.get(note.digest) or note_terms(note, 0)

    def analyse(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if note.digest not in self.entries:
                self._last_id += 1
                self.entries[note.digest] = note_terms(note, self._last_id)

    def keep_only(self, notes: Iterable[Note]) -> None:
        self.entries = {note.digest: self.entries[note.digest] for note in notes}

    def save(self) -> None:
        """Bring the tables in line with `entries`, in one transaction."""
        ids = {digest: terms.id for digest, terms in self.entries.items()}
        gone = dict(self._stored.items() - ids.items())
        new = {digest: terms for digest, terms in self.entries.items() if self._stored.get(digest) != terms.id}
        with self._database.transaction() as db:
            run = db.conn.executemany
            run("DELETE FROM terms WHERE digest = ?", [(digest,) for digest in gone])
            spans = [(note_id * MAX_PASSAGES, (note_id + 1) * MAX_PASSAGES - 1) for note_id in gone.values()]
            run("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", spans)
            run(
                "INSERT INTO terms (digest, terms) VALUES (?, ?)",
                ((digest, msgspec.msgpack.encode(terms)) for digest, terms in new.items()),
            )
            for terms in new.values():
                numbered = enumerate(terms.passages(), terms.id * MAX_PASSAGES)
                rows = [(row_id, terms.labels, passage) for row_id, passage in numbered]
                run("INSERT INTO passages (rowid, labels, body) VALUES (?, ?, ?)", rows)
        self._stored = ids

    def candidates(self, weights: Mapping[str, float], lexicon: Lexicon, limit: int) -> list[int]:
        """Return the ids of notes in scope, by the weight of the terms in their best passage and in their labels.

        Each term is asked for twice: anywhere, and in the labels alone. A note gains up to 30% on its best passage, the
        more so the more of its weight lies in other passages; that figure is set by hand.

        `lexicon.mask` leaves hidden notes out before the limit applies. FTS5's own `bm25()` is not used, since it
        counts hidden notes.
        """
        quoted = {'"{}"'.format(term.replace('"', '""')): weight for term, weight in weights.items()}
        rows = self._database.rows(
            f"""WITH scored AS (
                SELECT passages.rowid / {MAX_PASSAGES} AS note, sum(asked.value) AS weight
                FROM json_each(?) AS asked CROSS JOIN passages
                WHERE passages MATCH asked.key AND substr(?, passages.rowid / {MAX_PASSAGES} + 1, 1) = x'01'
                GROUP BY passages.rowid
            )
            SELECT note FROM scored GROUP BY note
            ORDER BY max(weight) * (1.3 - 0.3 * max(weight) / sum(weight)) DESC, note LIMIT ?""",
            to_json(quoted | {f"labels: {term}": weight for term, weight in quoted.items()}),
            lexicon.mask,
            limit,
        )
        return [note_id for (note_id,) in rows]
