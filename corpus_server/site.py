"""Starts a site's parts, wires them together, and stops them again."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path

from msgspec import Struct

from corpus_server import background, state
from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience
from corpus_server.actions.courier import Courier
from corpus_server.actions.desk import Desk
from corpus_server.actions.inbox import Item
from corpus_server.actions.offers import Offers
from corpus_server.actions.registry import Registry
from corpus_server.agent.agent import Agent
from corpus_server.agent.intents.routing import Router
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
from corpus_server.index.meaning import MeaningIndex
from corpus_server.index.meili.supervisor import MeiliKeeper
from corpus_server.owner.applications import Applications
from corpus_server.owner.following import Follower, followed_clone
from corpus_server.owner.openings import Openings
from corpus_server.owner.sign_ins import SignIns
from corpus_server.repository.clone import catch_up
from corpus_server.search.finder import Finder
from corpus_server.settings import Settings
from corpus_server.tools.gateway import Gateway
from corpus_server.tools.handlers import Tools
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.confine import NONE

log = logging.getLogger(__name__)


class Site(Struct, frozen=True):
    settings: Settings
    state: Database
    library: Library
    meaning: MeaningIndex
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
    openings: Openings
    courier: Courier
    applications: Applications
    follower: Follower | None

    @property
    def public_name(self) -> str:
        return self.library.scope(Audience()).owner_name


@asynccontextmanager
async def open_site(
    settings: Settings, *, watch: bool = False, beside_server: bool = False, settings_file: Path | None = None
) -> AsyncIterator[Site]:
    """Ready once every note is searchable. With `watch` it follows the folder, and the models load in the background.

    A long-lived process that is not the server sets `beside_server`, and leaves the index to the server.
    """
    async with AsyncExitStack() as stack:
        database = stack.enter_context(closing(state.connect(settings)))
        data = state.data_folder(settings)
        index_path, own_index = stack.enter_context(claim(data, copy_only=beside_server))
        is_server = watch and not beside_server
        if clone := stack.enter_context(followed_clone(settings)) if settings.notes_git and is_server else None:
            stack.callback(clone.git.stop)
        else:
            await asyncio.to_thread(catch_up, settings)
        library = stack.enter_context(closing(Library(settings, index_path)))
        follower = Follower(library, clone) if clone else None
        # A second process leaves Meilisearch to the first, whose note ids it does not share.
        keeper = MeiliKeeper.choose(settings, library) if own_index else None
        meaning = stack.enter_context(closing(MeaningIndex(settings, library, data / "embeddings.db")))
        finder, router = Finder(library, keeper, meaning), Router(meaning)
        sandbox = Sandbox(Gateway(Tools(finder), library.scope))
        await stack.enter_async_context(sandbox.running())
        if model := await asyncio.to_thread(open_model, settings):
            stack.push_async_callback(model.close)
        await asyncio.to_thread(_first_read, library)
        if keeper:
            stack.push_async_callback(keeper.stop)
            await keeper.start()
            background.start(stack, "Watching Meilisearch", keeper.keep)
        await asyncio.gather(sandbox.started(), asyncio.to_thread(finder.warm_up))
        check_confinement(sandbox, settings)
        if settings.local_models and watch:
            background.start(stack, "Embedding", lambda: background.keep_models(meaning, finder, router))
        elif settings.local_models:
            await meaning.catch_up()
        if watch:
            listeners = [index.notes_changed for index in (keeper, meaning) if index]
            background.start(stack, "Watching the notes", lambda: background.follow_folder(library, finder, listeners))

        budget = Budget(database, settings.daily_tokens, settings.role_daily_tokens)
        agent = Agent(settings, library, sandbox, router, meaning.models, model, budget)
        invites, conversations = Invites(database), Conversations(database)
        queue = TurnQueue(settings.max_concurrent_turns, settings.max_queued_turns)
        arrivals: asyncio.Queue[Item] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        registry = Registry(settings, database, settings_file)
        desk = Desk(
            settings,
            database,
            registry,
            library.scope,
            lambda item: loop.call_soon_threadsafe(arrivals.put_nowait, item),
        )
        courier = stack.enter_context(closing(Courier(settings, database, registry, lambda: site.public_name)))
        background.start(stack, "Summarising", lambda: background.add_summaries(arrivals, agent, desk))
        runner = Runner(agent, conversations, invites, queue, library.scope, Offers(desk).card)
        stack.push_async_callback(runner.close)
        openings = stack.enter_context(closing(Openings(library, data / "openings.db")))
        stores = (
            Review(database),
            Memories(database),
            desk,
            SignIns(database),
            openings,
            courier,
            Applications(database),
            follower,
        )
        site = Site(
            settings, database, library, meaning, finder, sandbox, agent, invites, conversations, runner, *stores
        )
        if follower:
            background.start(
                stack, "Following the repository", partial(background.follow_repository, library, follower)
            )
        if is_server:
            background.start(stack, "Sending", courier.keep_sending)
            background.start(
                stack, "Noting the use of invites", partial(background.store_uses, invites, desk.decisions)
            )
            background.start(stack, "Noting what is visible", lambda: background.note_openings(openings))
            tidy = partial(background.keep_tidy, site.memories, conversations, desk.inbox, settings.retention_days)
            background.start(stack, "Deleting old data", tidy)
        yield site


def _first_read(library: Library) -> None:
    """Nearly all that it makes is kept, so the garbage collector would only slow it."""
    gc.disable()
    try:
        library.refresh(progress_bar)
    finally:
        gc.enable()


def check_confinement(sandbox: Sandbox, settings: Settings) -> None:
    if sandbox.confinement == NONE:
        problem = "The tool process is not confined: that needs Linux with Landlock and libseccomp."
        if settings.require_sandbox:
            raise AskmeError(f"{problem} Unset require_sandbox to run without.")
        log.warning(problem)
