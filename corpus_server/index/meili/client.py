"""One site's index on a Meilisearch server."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import meilisearch
from meilisearch.errors import MeilisearchApiError, MeilisearchError
from meilisearch.models.task import TaskInfo

from corpus_server.index.lexicon import Lexicon
from corpus_server.index.terms import NoteTerms
from corpus_server.loopback import bypass_proxies

SEARCH_SECONDS = 1
BATCH_DOCUMENTS = 10_000
MAX_QUERIES = 4  # that each lead with another word; set by hand
MIN_CHANGES_TO_REBUILD = 100  # so many new or changed notes are always just added; set by hand
_WORDS_READ = 10  # Meilisearch ignores a query's further words
_SETTINGS = {
    "searchableAttributes": ["labels", "body"],
    "filterableAttributes": ["note", "first"],
    "rankingRules": ["words", "typo", "attribute"],
    "pagination": {"maxTotalHits": 1000},
}
CHECK_SECONDS = 2
POLL_SECONDS = 5
WRITE_SECONDS = 30
BATCH_SECONDS = 60
TASK_SECONDS = 600


def index_name(site: str) -> str:
    return "askme-" + hashlib.sha256(site.encode()).hexdigest()[:12]


class Meili:
    def __init__(self, url: str, key: str, uid: str, former: Sequence[str] = ()) -> None:
        """Address one index.

        `former` names indexes that the site no longer uses. They hold hidden notes' words, so a rebuild deletes them.
        """
        bypass_proxies()
        self.url = url
        self._key = key or None
        self._uid = uid
        self._former = former
        self._indexed: set[tuple[int, str]] | None = None  # the id and digest of each note there; None if not known

    def _client(self, timeout: int) -> meilisearch.Client:
        """Return a new client, since one is not safe to share between threads."""
        return meilisearch.Client(self.url, self._key, timeout=timeout)

    def check(self) -> None:
        """Raise MeilisearchError unless the server answers, takes the key and still has the index."""
        try:
            self._client(CHECK_SECONDS).get_raw_index(self._uid)
        except MeilisearchApiError as error:
            if error.code != "index_not_found" or self._indexed is not None:
                raise

    def others(self) -> list[str]:
        """Return the names of askme's other indexes on the server, whether or not a site still uses them."""
        listed = (index["uid"] for index in self._client(CHECK_SECONDS).http.get("indexes?limit=1000")["results"])
        return [uid for uid in listed if uid.startswith("askme-") and uid != self._uid]

    def forget(self) -> None:
        """Forget what the index holds, so that the next `sync` asks the server."""
        self._indexed = None

    def sync(self, entries: Mapping[str, NoteTerms]) -> None:
        """Send what differs. Where most does, the index is made anew."""
        indexed = self._fetch_indexed() if self._indexed is None else self._indexed
        self._indexed = None  # and it stays unknown if a step below fails
        wanted = {(terms.id, digest) for digest, terms in entries.items()}
        if not indexed or len(wanted - indexed) > max(len(wanted) // 2, MIN_CHANGES_TO_REBUILD):
            self._rebuild(entries)
        else:
            gone = sorted(note for note, _ in indexed - wanted)
            if gone:
                self._finish(self._client(WRITE_SECONDS).index(self._uid).delete_documents(filter=f"note IN {gone}"))
            self._add({digest: entries[digest] for _, digest in wanted - indexed})
        self._indexed = wanted

    def _fetch_indexed(self) -> set[tuple[int, str]]:
        wanted = {"filter": "first = true", "fields": ["note", "digest"], "limit": 10_000_000}
        try:
            reply = self._client(WRITE_SECONDS).http.post(f"indexes/{self._uid}/documents/fetch", wanted)
        except MeilisearchApiError as error:
            if error.code in ("index_not_found", "invalid_document_filter"):
                return set()
            raise
        return {(document["note"], document["digest"]) for document in reply["results"]}

    def _rebuild(self, entries: Mapping[str, NoteTerms]) -> None:
        """Make the index anew in place, while FTS5 answers.

        It is not built apart and swapped in, since an API key that is limited to some indexes cannot see a swap's task.
        """
        for uid in (*self._former, self._uid):
            self._client(WRITE_SECONDS).delete_index(uid)
        self._finish(self._client(WRITE_SECONDS).create_index(self._uid, {"primaryKey": "id"}))
        self._finish(self._client(WRITE_SECONDS).index(self._uid).update_settings(_SETTINGS))
        self._add(entries)

    def _add(self, entries: Mapping[str, NoteTerms]) -> None:
        documents = _documents(entries)
        while True:
            batch = list(islice(documents, BATCH_DOCUMENTS))
            if not batch:
                return
            self._finish(self._client(BATCH_SECONDS).index(self._uid).add_documents(batch, "id"))

    def _finish(self, task: TaskInfo) -> None:
        done = self._client(POLL_SECONDS).wait_for_task(
            task.task_uid, timeout_in_ms=TASK_SECONDS * 1000, interval_in_ms=25
        )
        if done.status != "succeeded":
            raise MeilisearchError(str((done.error or {}).get("message", done.status)))

    def candidates(self, spellings: Sequence[Sequence[str]], lexicon: Lexicon, limit: int) -> list[int]:
        """Return the ids of matching notes.

        `spellings` has the terms of each word, the rarest word first. Meilisearch drops a query's words only from the
        end, so several queries are sent: "a b c", "b c" and "c", and then the first with each other spelling of "a".
        """
        words = [terms[0] for terms in spellings]
        phrases = [words[lead:] for lead in range(len(words))][:MAX_QUERIES]
        phrases += ([spelling, *words[1:]] for spelling in spellings[0][1:MAX_QUERIES])
        common: dict[str, Any] = {"indexUid": self._uid, "attributesToRetrieve": ["note"], "limit": limit * 2 // 3}
        if len(lexicon.paths) < len(self._indexed or ()):  # some notes are hidden from this reader
            common["filter"] = lexicon.id_filter
        # The closing space says that the last word is whole.
        queries = [{**common, "q": " ".join(phrase[:_WORDS_READ]) + " "} for phrase in phrases]
        reply = self._client(SEARCH_SECONDS).http.post("multi-search", {"queries": queries})
        note_ids = []
        for result in reply["results"]:
            for hit in result["hits"]:
                note_ids.append(hit["note"])
        return list(dict.fromkeys(note_ids))


def _apart(terms: str) -> str:
    """Return terms with full stops between them, which spares Meilisearch an index of word pairs that is not used."""
    return ". ".join(dict.fromkeys(terms.split()))


def _documents(entries: Mapping[str, NoteTerms]) -> Iterator[dict[str, Any]]:
    """Yield a document for each passage. A note's first goes last, so that its presence says that the note is whole."""
    for digest, terms in entries.items():
        for index, passage in reversed(list(enumerate(terms.passages()))):
            document = {
                "id": f"{terms.id}-{index}",
                "note": terms.id,
                "labels": _apart(terms.labels),
                "body": _apart(passage),
            }
            if index == 0:
                document |= {"first": True, "digest": digest}
            yield document
