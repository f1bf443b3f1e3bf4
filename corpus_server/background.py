"""The loops that run beside a site for as long as it is open."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress

from corpus_server.access.invites import Invites
from corpus_server.actions.decisions import Decisions
from corpus_server.actions.inbox import Inbox, Item
from corpus_server.actions.requests import Requests
from corpus_server.agent.intents.routing import Router
from corpus_server.agent.llm.errands import Errands
from corpus_server.console.auditing.newly_visible import NewlyVisible
from corpus_server.conversations.memory import Memories
from corpus_server.conversations.store import Conversations
from corpus_server.corpus.watcher import changes
from corpus_server.index.meaning import MeaningIndex
from corpus_server.library.following import Follower
from corpus_server.library.library import Library
from corpus_server.prepared.index import PreparedIndex
from corpus_server.repository.git import files_folder
from corpus_server.search.finder import Finder

log = logging.getLogger(__name__)
# All set by hand. The pause before a failed loop is started again:
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 300.0
# How long each loop sleeps between its rounds:
TIDY_SECONDS = 3600
VISIBILITY_SECONDS = 5
USES_SECONDS = 0.5
PREPARED_SECONDS = 2


def start(stack: AsyncExitStack, name: str, work: Callable[[], Awaitable[None]]) -> None:
    """Run work until the stack closes, and start it again whenever it fails."""
    task = asyncio.create_task(_supervised(name, work))
    stack.push_async_callback(asyncio.wait, [task])
    stack.callback(task.cancel)


async def _supervised(name: str, work: Callable[[], Awaitable[None]]) -> None:
    """Run work, and again after each failure. The pause doubles, and is short again after a long run without one."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        started = time.monotonic()
        try:
            return await work()
        except Exception:
            if time.monotonic() - started > LONGEST_PAUSE_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            log.exception("%s failed, and starts again in %g s", name, pause)
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


async def follow_folder(library: Library, finder: Finder, listeners: Sequence[Callable[[], None]]) -> None:
    """Read the notes again whenever they may have changed, and tell the listeners."""
    warmed = library.vault
    folder = files_folder(library.settings) if library.settings.notes_git else library.notes_folder
    async for _ in changes(folder, library.is_due):
        try:
            await asyncio.to_thread(library.refresh)
            if library.vault is not warmed:
                warmed = library.vault
                await asyncio.to_thread(finder.warm_up)
        except Exception:  # not left to the supervisor, whose pause would keep a hidden note in view
            log.exception("The notes could not be read again")
        for listener in listeners:
            listener()


async def follow_repository(library: Library, follower: Follower) -> None:
    while True:
        await asyncio.to_thread(follower.look)
        await asyncio.sleep(library.settings.git_seconds)


async def keep_models(meaning: MeaningIndex, finder: Finder, router: Router) -> None:
    """Load the local models and embed the notes, then keep embedding them as they change."""
    await meaning.catch_up()
    await asyncio.to_thread(finder.warm_up)
    await asyncio.to_thread(router.warm_up)
    await meaning.follow()


async def embed_prepared(meaning: MeaningIndex, prepared: PreparedIndex) -> None:
    if meaning.networks:
        await asyncio.to_thread(prepared.embed_all, meaning.networks.retriever)


async def keep_prepared(meaning: MeaningIndex, prepared: PreparedIndex) -> None:
    """Keep embedding the questions of newly stored prepared answers."""
    while True:
        await embed_prepared(meaning, prepared)
        await asyncio.sleep(PREPARED_SECONDS)


async def add_summaries(arrivals: asyncio.Queue[Item], errands: Errands, requests: Requests) -> None:
    """Have the provider summarise each message as it arrives in the inbox."""
    while True:
        item = await arrivals.get()
        summary = await errands.summarise(f"{item.transcript}\n\nMessage: {item.message}", item.role)
        if summary:
            with suppress(sqlite3.Error):
                await asyncio.to_thread(requests.inbox.add_summary, item, summary)


async def note_newly_visible(newly_visible: NewlyVisible) -> None:
    while True:
        await asyncio.to_thread(newly_visible.record_changes)
        await asyncio.sleep(VISIBILITY_SECONDS)


async def store_uses(invites: Invites, decisions: Decisions) -> None:
    """Keep storing when invites were used. Tell the owner when one made with `notify` is first opened."""
    while True:
        await asyncio.sleep(USES_SECONDS)
        await asyncio.to_thread(invites.store_uses, decisions.tell_opened)


async def keep_tidy(memories: Memories, conversations: Conversations, inbox: Inbox, retention_days: int) -> None:
    while True:
        await asyncio.to_thread(memories.erase_expired)
        if retention_days:
            await asyncio.to_thread(conversations.delete_idle, retention_days)
            await asyncio.to_thread(inbox.delete_old, retention_days)
        await asyncio.sleep(TIDY_SECONDS)
