"""Starts a site's parts, wires them together, and stops them again."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path

from msgspec import Struct

from corpus_server import background, state
from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience
from corpus_server.actions.delivery.deliverer import Deliverer
from corpus_server.actions.inbox import Item
from corpus_server.actions.offers import Offers
from corpus_server.actions.registry import Registry
from corpus_server.actions.requests import Requests
from corpus_server.agent.agent import Agent
from corpus_server.agent.intents.routing import Router
from corpus_server.agent.llm.budget import Budget
from corpus_server.agent.llm.providers import open_model
from corpus_server.conversations.memory import Memories
from corpus_server.conversations.queue import TurnQueue
from corpus_server.conversations.review import Review
from corpus_server.conversations.runner import Runner
from corpus_server.conversations.store import Conversations
from corpus_server.corpus.note import Note
from corpus_server.corrections.store import Corrections
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.index.index_file import claim
from corpus_server.index.library import Library, progress_bar
from corpus_server.index.meaning import MeaningIndex
from corpus_server.index.meili.supervisor import MeiliSupervisor
from corpus_server.inference.models import LocalModels
from corpus_server.owner.applications import Applications
from corpus_server.owner.auditing.newly_visible import NewlyVisible
from corpus_server.owner.correcting import Corrector
from corpus_server.owner.following import Follower, followed_clone
from corpus_server.owner.preparing.preparer import Preparer
from corpus_server.owner.sign_ins import SignIns
from corpus_server.prepared.index import PreparedIndex
from corpus_server.prepared.question_vectors import QuestionVectors
from corpus_server.prepared.store import PreparedStore
from corpus_server.profile.pages import kind_of, labels_of
from corpus_server.repository.clone import catch_up
from corpus_server.search.finder import Finder
from corpus_server.settings import Settings
from corpus_server.tools.gateway import Gateway
from corpus_server.tools.handlers import Tools
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.confine import NONE

log = logging.getLogger(__name__)


class Site(Struct, frozen=True):
    state: Database
    library: Library
    meaning: MeaningIndex
    finder: Finder
    prepared: PreparedIndex
    preparer: Preparer
    corrector: Corrector
    sandbox: Sandbox
    agent: Agent
    invites: Invites
    conversations: Conversations
    runner: Runner
    review: Review
    memories: Memories
    requests: Requests
    sign_ins: SignIns
    newly_visible: NewlyVisible
    deliverer: Deliverer
    applications: Applications
    follower: Follower | None

    @property
    def settings(self) -> Settings:
        return self.library.settings

    @property
    def public_name(self) -> str:
        return self.library.scope(Audience()).owner_name


@asynccontextmanager
async def open_site(
    settings: Settings,
    *,
    watch: bool = False,
    beside_server: bool = False,
    settings_file: Path | None = None,
    models: LocalModels | None = None,
) -> AsyncIterator[Site]:
    """Ready once every note is searchable. With `watch` it follows the folder, and the models load in the background.

    A long-lived process that is not the server sets `beside_server`, and leaves the index to the server.
    """
    async with AsyncExitStack() as stack:
        database = stack.enter_context(closing(state.connect(settings)))
        data = state.data_folder(settings)
        index_path, own_index = stack.enter_context(claim(data, copy_only=beside_server))
        is_server = watch and not beside_server
        library, follower = _open_notes(stack, settings, index_path, database, is_server=is_server)
        # A second process leaves Meilisearch to the first, whose note ids it does not share.
        supervisor = MeiliSupervisor.choose(settings, library) if own_index else None
        models = models or stack.enter_context(closing(LocalModels(settings)))
        meaning = MeaningIndex(
            settings,
            library,
            models,
            data / "embeddings.db",
            partial(_labels_of, library),
            partial(_is_about_the_owner, library),
        )
        stack.callback(meaning.close)
        question_vectors = QuestionVectors(data / "embeddings.db")
        prepared = PreparedIndex(PreparedStore(database), library, question_vectors)
        finder, router = Finder(library, supervisor, meaning, prepared), Router(meaning)
        sandbox = Sandbox(Gateway(Tools(finder), library.scope))
        await stack.enter_async_context(sandbox.running())
        corrector = Corrector(Corrections(database), library, finder)
        budget = Budget(database, settings.daily_tokens, settings.role_daily_tokens)
        model = await asyncio.to_thread(open_model, settings)
        agent = Agent(settings, library, sandbox, router, meaning.models, model, budget, corrector.rulings)
        stack.push_async_callback(agent.close)
        await asyncio.to_thread(_first_read, library)
        if supervisor:
            stack.push_async_callback(supervisor.stop)
            await supervisor.start(may_fill_later=watch)
            background.start(stack, "Watching Meilisearch", supervisor.keep)
        await asyncio.gather(sandbox.started(), asyncio.to_thread(finder.warm_up))
        check_confinement(sandbox, settings)
        if settings.local_models and watch:
            background.start(stack, "Embedding", lambda: background.keep_models(meaning, finder, router))
            background.start(stack, "Embedding questions", lambda: background.keep_prepared(meaning, prepared))
            stack.callback(question_vectors.close)
        elif settings.local_models:
            await meaning.catch_up()
            await background.embed_prepared(meaning, prepared)
        if watch:
            listeners = [index.notes_changed for index in (supervisor, meaning) if index]
            background.start(stack, "Watching the notes", lambda: background.follow_folder(library, finder, listeners))

        invites, conversations = Invites(database), Conversations(database)
        queue = TurnQueue(settings.max_concurrent_turns, settings.max_queued_turns)
        arrivals: asyncio.Queue[Item] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        registry = Registry(settings, database, settings_file)
        requests = Requests(
            settings,
            database,
            registry,
            library.scope,
            lambda item: loop.call_soon_threadsafe(arrivals.put_nowait, item),
        )
        deliverer = stack.enter_context(closing(Deliverer(settings, database, registry, lambda: site.public_name)))
        background.start(stack, "Summarising", lambda: background.add_summaries(arrivals, agent, requests))
        runner = Runner(agent, conversations, invites, queue, library.scope, Offers(requests).card)
        stack.push_async_callback(runner.close)
        site = Site(
            state=database,
            library=library,
            meaning=meaning,
            finder=finder,
            prepared=prepared,
            preparer=Preparer(library, prepared.store, agent),
            corrector=corrector,
            sandbox=sandbox,
            agent=agent,
            invites=invites,
            conversations=conversations,
            runner=runner,
            review=Review(database),
            memories=Memories(database),
            requests=requests,
            sign_ins=SignIns(database),
            newly_visible=stack.enter_context(closing(NewlyVisible(library, data / "openings.db"))),
            deliverer=deliverer,
            applications=Applications(database),
            follower=follower,
        )
        if is_server:
            _start_server_tasks(stack, site)
        yield site


def _labels_of(library: Library, note: Note) -> list[str]:
    return labels_of(note, library.wall.identity)


def _is_about_the_owner(library: Library, note: Note) -> bool:
    return kind_of(note, library.wall.identity) == "profile"


def _open_notes(
    stack: AsyncExitStack, settings: Settings, index_path: Path, database: Database, *, is_server: bool
) -> tuple[Library, Follower | None]:
    if not (settings.notes_git and is_server):
        return stack.enter_context(closing(Library(settings, index_path, database, catch_up(settings)))), None
    clone = stack.enter_context(followed_clone(settings))
    library = stack.enter_context(closing(Library(settings, index_path, database, clone)))
    return library, stack.enter_context(closing(Follower(library, clone)))


def _start_server_tasks(stack: AsyncExitStack, site: Site) -> None:
    stores = (site.memories, site.conversations, site.requests.inbox)
    tasks: dict[str, Callable[[], Awaitable[None]]] = {
        "Preparing answers": site.preparer.serve,
        "Sending": site.deliverer.keep_sending,
        "Noting the use of invites": partial(background.store_uses, site.invites, site.requests.decisions),
        "Noting what is visible": partial(background.note_newly_visible, site.newly_visible),
        "Deleting old data": partial(background.keep_tidy, *stores, site.settings.retention_days),
    }
    if site.follower:
        tasks["Following the repository"] = partial(background.follow_repository, site.library, site.follower)
    for name, work in tasks.items():
        background.start(stack, name, work)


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
