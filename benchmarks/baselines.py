"""The plain uses of each engine that askme is measured against."""

import asyncio
import re
import sqlite3
import tempfile
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import meilisearch

from corpus_server.index.languages import STOP_WORDS
from corpus_server.index.meili.process import MeiliProcess, find_binary


def text_of(note):
    return "\n".join(block.text for block in note.blocks)


def words(text):
    return re.findall(r"\w+", text.lower())


class PlainBM25:
    def __init__(self, notes):
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE VIRTUAL TABLE notes USING fts5(path UNINDEXED, title, body)")
        self.db.executemany(
            "INSERT INTO notes VALUES (?, ?, ?)", [(note.path, note.title, text_of(note)) for note in notes]
        )

    def search(self, question, skip=frozenset()):
        query = " OR ".join(f'"{word}"' for word in words(question) if word not in skip) or '""'
        sql = "SELECT path FROM notes WHERE notes MATCH ? ORDER BY bm25(notes, 0, 3, 1) LIMIT 5"
        return [path for (path,) in self.db.execute(sql, [query])]


class DefaultMeili:
    def __init__(self, process, notes):
        self.client = lambda: meilisearch.Client(process.url, process.key)
        self.counts = Counter()  # of the notes that have each word
        for note in notes:
            self.counts.update(set(words(text_of(note))))
        documents = [
            {"id": i, "title": note.title, "body": text_of(note), "path": note.path} for i, note in enumerate(notes)
        ]
        self.client().wait_for_task(self.client().index("notes").add_documents(documents, "id").task_uid, 600_000)

    def search(self, question):
        return [hit["path"] for hit in self.client().index("notes").search(question, {"limit": 5})["hits"]]

    def multi_search(self, question):
        """Send four queries, each led by one of the question's rarest words."""
        rare = sorted({word for word in words(question) if word not in STOP_WORDS["en"]}, key=self.counts.__getitem__)
        common = {"indexUid": "notes", "limit": 20, "attributesToRetrieve": ["path"]}
        queries = [{**common, "q": " ".join(rare[lead:])} for lead in range(min(len(rare), 4))]
        return self.client().http.post("multi-search", {"queries": queries})


@asynccontextmanager
async def default_meilisearch(notes):
    with tempfile.TemporaryDirectory() as folder:
        process = MeiliProcess(find_binary(), Path(folder))
        await process.start()
        try:
            for _ in range(100):
                if meilisearch.Client(process.url, process.key).is_healthy():
                    break
                await asyncio.sleep(0.1)
            yield DefaultMeili(process, notes)
        finally:
            await process.stop()
