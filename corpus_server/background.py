"""The loops that run beside a site for as long as it is open."""

import asyncio
import logging
import sqlite3
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from corpus_server.actions.desk import Desk
from corpus_server.actions.inbox import Item
from corpus_server.agent.agent import Agent
from corpus_server.conversations.memory import Memories
from corpus_server.conversations.store import Conversations
from corpus_server.corpus.watcher import changes
from corpus_server.index.library import Library
from corpus_server.index.meili.supervisor import MeiliKeeper
from corpus_server.search.finder import Finder

if TYPE_CHECKING:
    from corpus_server.index.vectors import SemanticIndex

log = logging.getLogger(__name__)


async def follow_folder(library: Library, finder: Finder, keeper: MeiliKeeper | None, changed: asyncio.Event) -> None:
    async for _ in changes(library.notes_folder):
        try:
            if await asyncio.to_thread(library.refresh):
                changed.set()
                if keeper:
                    keeper.notes_changed()
                await asyncio.to_thread(finder.warm_up)
        except Exception:
            log.exception("The notes could not be read again")


async def keep_embedded(semantic: "SemanticIndex", library: Library, changed: asyncio.Event) -> None:
    stop = threading.Event()
    try:
        while True:
            changed.clear()
            await asyncio.to_thread(semantic.update, library.vault.notes.values(), stop)
            await changed.wait()
    finally:
        stop.set()


async def add_summaries(arrivals: asyncio.Queue[Item], agent: Agent, desk: Desk) -> None:
    while item := await arrivals.get():
        if summary := await agent.summarise(f"{item.transcript}\n\nMessage: {item.message}", item.role):
            with suppress(sqlite3.Error):
                await asyncio.to_thread(desk.inbox.add_summary, item.id, summary)


async def keep_tidy(memories: Memories, conversations: Conversations, retention_days: int) -> None:
    while True:
        with suppress(sqlite3.Error):
            await asyncio.to_thread(memories.erase_expired)
            if retention_days:
                await asyncio.to_thread(conversations.delete_idle, retention_days)
        await asyncio.sleep(3600)
