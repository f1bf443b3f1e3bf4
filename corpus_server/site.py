"""Starts a site's parts, wires them together, and stops them again."""

import asyncio
import gc
import logging
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import TYPE_CHECKING

from msgspec import Struct

from corpus_server import background, state
from corpus_server.access.invites import Invites
from corpus_server.actions.courier import Courier
from corpus_server.actions.desk import Desk
from corpus_server.actions.inbox import Item
from corpus_server.actions.offers import Offers
from corpus_server.agent.agent import Agent
from corpus_server.agent.llm.budget import Budget
from corpus_server.agent.llm.providers import open_model
from corpus_server.conversations.memory import Memories
from corpus_server.conversations.queue import TurnQueue
from corpus_server.conversations.review import Review
from corpus_server.conversations.runner import Runner
from corpus_server.conversations.store import Conversations
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.index.index_file import claim
from corpus_server.index.library import Library, progress_bar
from corpus_server.index.meili.supervisor import MeiliKeeper
from corpus_server.owner.sign_ins import SignIns
from corpus_server.search.finder import Finder
from corpus_server.settings import Settings
from corpus_server.tools.gateway import Gateway
from corpus_server.tools.handlers import Tools
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.confine import NONE

if TYPE_CHECKING:
    from corpus_server.index.vectors import SemanticIndex

log = logging.getLogger(__name__)


class Site(Struct, frozen=True):
    settings: Settings
    state: Database
    library: Library
    finder: Finder
    sandbox: Sandbox
    agent: Agent
    invites: Invites
    conversations: Conversations
    runner: Runner
    review: Review
    memories: Memories
    desk: Desk
    sign_ins: SignIns


@asynccontextmanager
async def open_site(settings: Settings, *, watch: bool = False, beside_server: bool = False) -> AsyncIterator[Site]:
    """Ready once every note is searchable. With `watch` it follows the folder, and embeds in the background.

    A long-lived process that is not the server sets `beside_server`, and leaves the index to the server.
    """
    async with AsyncExitStack() as stack:
        database = stack.enter_context(closing(state.connect(settings)))
        index_path, own_index = stack.enter_context(claim(state.data_folder(settings), copy_only=beside_server))
        library = stack.enter_context(closing(Library(settings, index_path)))
        # A second process leaves Meilisearch to the first, whose note ids it does not share.
        keeper = MeiliKeeper.choose(settings, library) if own_index else None
        semantic = _semantic(settings, stack) if settings.semantic else None
        finder = Finder(library, keeper, semantic)
        sandbox = Sandbox(Gateway(Tools(finder), library.scope))
        await stack.enter_async_context(sandbox.running())
        if model := await asyncio.to_thread(open_model, settings):
            stack.push_async_callback(model.close)
        await asyncio.to_thread(_first_read, library)
        if keeper:
            stack.push_async_callback(keeper.stop)
            await keeper.start()
            _in_background(stack, keeper.keep())
        await asyncio.gather(sandbox.started(), asyncio.to_thread(finder.warm_up))
        check_confinement(sandbox, settings)
        changed = asyncio.Event()
        if semantic and watch:
            _in_background(stack, background.keep_embedded(semantic, library, changed))
        elif semantic:
            await asyncio.to_thread(semantic.update, library.vault.notes.values(), threading.Event())
        if watch:
            _in_background(stack, background.follow_folder(library, finder, keeper, changed))

        budget = Budget(database, settings.daily_tokens, settings.role_daily_tokens)
        agent = Agent(settings, library, sandbox, model, budget)
        invites, conversations = Invites(database), Conversations(database)
        queue = TurnQueue(settings.max_concurrent_turns, settings.max_queued_turns)
        arrivals: asyncio.Queue[Item] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        desk = Desk(settings, database, lambda item: loop.call_soon_threadsafe(arrivals.put_nowait, item))
        _in_background(stack, background.add_summaries(arrivals, agent, desk))
        runner = Runner(agent, conversations, invites, queue, library.scope, Offers(settings, desk).card)
        stack.push_async_callback(runner.close)
        stores = (Review(database), Memories(database), desk, SignIns(database))
        site = Site(settings, database, library, finder, sandbox, agent, invites, conversations, runner, *stores)
        if watch and not beside_server:
            _in_background(stack, Courier(settings, desk.inbox, desk.outbox).keep_sending())
            _in_background(stack, background.keep_tidy(site.memories, conversations, settings.retention_days))
        yield site


def _first_read(library: Library) -> None:
    """Nearly all that it makes is kept, so the garbage collector would only slow it."""
    gc.disable()
    try:
        library.refresh(progress_bar)
    finally:
        gc.enable()


def _in_background(stack: AsyncExitStack, work: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(work)
    stack.push_async_callback(asyncio.wait, [task])
    stack.callback(task.cancel)


def _semantic(settings: Settings, stack: AsyncExitStack) -> "SemanticIndex":
    try:
        from corpus_server.index.vectors import SemanticIndex
    except ImportError as error:
        raise AskmeError("The setting `semantic` needs the extra of that name: install askme[semantic].") from error
    cache = Database(state.data_folder(settings) / "embeddings.db", durable=False)
    return SemanticIndex(settings.semantic_model, stack.enter_context(closing(cache)))


def check_confinement(sandbox: Sandbox, settings: Settings) -> None:
    if sandbox.confinement == NONE:
        problem = "The tool process is not confined: that needs Linux with Landlock and libseccomp."
        if settings.require_sandbox:
            raise AskmeError(f"{problem} Unset require_sandbox to run without.")
        log.warning(problem)
