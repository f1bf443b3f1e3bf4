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
from corpus_server.actions.delivery.deliverer import Deliverer
from corpus_server.actions.inbox import Item
from corpus_server.actions.offers import Offers
from corpus_server.actions.registry import Registry
from corpus_server.actions.requests import Requests
from corpus_server.agent.agent import Agent
from corpus_server.agent.career.answerer import CareerAnswerer
from corpus_server.agent.corrected import CorrectedAnswerer
from corpus_server.agent.intents.answerer import IntentAnswerer
from corpus_server.agent.intents.routing import Router
from corpus_server.agent.llm.answerer import WordingAnswerer
from corpus_server.agent.llm.budget import Budget
from corpus_server.agent.llm.errands import Errands
from corpus_server.agent.llm.provider import Provider
from corpus_server.agent.llm.providers import open_model
from corpus_server.agent.quoting.answerer import QuotingAnswerer
from corpus_server.agent.understanding import Understanding
from corpus_server.assistant import Assistant
from corpus_server.console.applications import Applications
from corpus_server.console.auditing.newly_visible import NewlyVisible
from corpus_server.console.correcting import Corrector
from corpus_server.console.sign_ins import SignIns
from corpus_server.conversations.memory import Memories
from corpus_server.conversations.queue import TurnQueue
from corpus_server.conversations.review import Review
from corpus_server.conversations.runner import Runner
from corpus_server.conversations.store import Conversations
from corpus_server.corpus.note import Note
from corpus_server.corpus.vault import Vault
from corpus_server.corrections.store import Corrections
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.fit.answerer import AdvertAnswerer
from corpus_server.index.index_file import claim
from corpus_server.index.meaning import MeaningIndex
from corpus_server.index.meili.supervisor import MeiliSupervisor
from corpus_server.inference.models import LocalModels
from corpus_server.library.following import Follower, followed_clone
from corpus_server.library.library import Library, progress_bar
from corpus_server.prepared.index import PreparedIndex
from corpus_server.prepared.question_vectors import QuestionVectors
from corpus_server.prepared.store import PreparedStore
from corpus_server.preparing.preparer import Preparer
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
    """A running site's parts. Only what wires parts together takes all of it; a handler asks for those that it uses."""

    # The notes, and searching them
    library: Library
    follower: Follower | None
    meaning: MeaningIndex
    finder: Finder
    prepared: PreparedIndex
    sandbox: Sandbox
    # Answering
    agent: Agent
    adverts: AdvertAnswerer
    provider: Provider
    errands: Errands
    runner: Runner
    # What visitors leave
    state: Database
    invites: Invites
    conversations: Conversations
    memories: Memories
    requests: Requests
    deliverer: Deliverer
    # The owner's
    sign_ins: SignIns
    review: Review
    corrector: Corrector
    preparer: Preparer
    applications: Applications
    newly_visible: NewlyVisible
    assistant: Assistant

    @property
    def settings(self) -> Settings:
        return self.library.settings


class _Search(Struct, frozen=True):
    """The parts that find notes."""

    supervisor: MeiliSupervisor | None
    meaning: MeaningIndex
    question_vectors: QuestionVectors
    prepared: PreparedIndex
    finder: Finder
    router: Router


@asynccontextmanager
async def open_site(
    settings: Settings,
    *,
    watch: bool = False,
    beside_server: bool = False,
    settings_file: Path | None = None,
    models: LocalModels | None = None,
) -> AsyncIterator[Site]:
    """Open a site, which is ready once every note is searchable.

    With `watch` it follows the folder, and the models load in the background. A long-lived process that is not the
    server sets `beside_server`, and leaves the index to the server.
    """
    async with AsyncExitStack() as stack:
        is_server = watch and not beside_server
        database = stack.enter_context(closing(state.connect(settings)))
        data = state.data_folder(settings)
        index_path, has_own_index = stack.enter_context(claim(data, copy_only=beside_server))
        library, follower = _open_notes(stack, settings, index_path, database, is_server=is_server)
        models = models or stack.enter_context(closing(LocalModels(settings)))
        search = _open_search(stack, library, database, models, has_own_index=has_own_index)
        sandbox = Sandbox(Gateway(Tools(search.finder), library.scope))
        await stack.enter_async_context(sandbox.running())

        provider = Provider(library, Budget(database, settings.daily_tokens, settings.role_daily_tokens))
        stack.push_async_callback(provider.close)
        provider.use(await asyncio.to_thread(open_model, settings))
        errands = Errands(provider, library)
        corrector = Corrector(Corrections(database), library, search.finder)
        adverts = AdvertAnswerer(library, sandbox, models, provider)
        understanding = Understanding(library, sandbox, search.router, models, corrector.rulings)
        agent = _make_agent(understanding, adverts, provider, library, models)

        await _make_searchable(stack, library, search, sandbox, watch=watch)

        invites = Invites(database)
        conversations = Conversations(database)
        requests = _open_requests(stack, library, database, errands, settings_file)
        deliverer = stack.enter_context(closing(Deliverer(library, database, requests.registry)))
        queue = TurnQueue(settings.max_concurrent_turns, settings.max_queued_turns)
        runner = Runner(agent, conversations, invites, queue, library.scope, Offers(requests).card)
        stack.push_async_callback(runner.close)

        review = Review(database)
        sign_ins = SignIns(database)
        site = Site(
            library=library,
            follower=follower,
            meaning=search.meaning,
            finder=search.finder,
            prepared=search.prepared,
            sandbox=sandbox,
            agent=agent,
            adverts=adverts,
            provider=provider,
            errands=errands,
            runner=runner,
            state=database,
            invites=invites,
            conversations=conversations,
            memories=Memories(database),
            requests=requests,
            deliverer=deliverer,
            sign_ins=sign_ins,
            review=review,
            corrector=corrector,
            preparer=Preparer(library, search.prepared.store, errands),
            applications=Applications(database),
            newly_visible=stack.enter_context(closing(NewlyVisible(library, data / "openings.db"))),
            assistant=Assistant(library, search.finder, sandbox, search.prepared.store, review, sign_ins),
        )
        if is_server:
            _start_server_tasks(stack, site)
        yield site


def _open_notes(
    stack: AsyncExitStack, settings: Settings, index_path: Path, database: Database, *, is_server: bool
) -> tuple[Library, Follower | None]:
    """Open the library. Only a server whose notes are in a repository gets a follower too."""
    if not (settings.notes_git and is_server):
        return stack.enter_context(closing(Library(settings, index_path, database, catch_up(settings)))), None
    clone = stack.enter_context(followed_clone(settings))
    library = stack.enter_context(closing(Library(settings, index_path, database, clone)))
    return library, stack.enter_context(closing(Follower(library, clone)))


def _open_search(
    stack: AsyncExitStack, library: Library, database: Database, models: LocalModels, *, has_own_index: bool
) -> _Search:
    """Make the parts that find notes. Nothing is started yet."""

    def current_vault() -> Vault:
        return library.vault

    def labels(note: Note) -> list[str]:
        return labels_of(note, library.wall.identity)

    def is_about_the_owner(note: Note) -> bool:
        return kind_of(note, library.wall.identity) == "profile"

    supervisor = None
    if has_own_index:  # a second process leaves Meilisearch to the first, whose note ids it does not share
        supervisor = MeiliSupervisor.choose(library.settings, current_vault, library.words)
    vectors_file = state.data_folder(library.settings) / "embeddings.db"
    meaning = MeaningIndex(current_vault, library.words, models, vectors_file, labels, is_about_the_owner)
    stack.callback(meaning.close)
    question_vectors = QuestionVectors(vectors_file)
    prepared = PreparedIndex(PreparedStore(database), library, question_vectors)
    finder = Finder(library, supervisor, meaning, prepared)
    return _Search(supervisor, meaning, question_vectors, prepared, finder, Router(meaning))


def _make_agent(
    understanding: Understanding, adverts: AdvertAnswerer, provider: Provider, library: Library, models: LocalModels
) -> Agent:
    specialists = (CorrectedAnswerer(), IntentAnswerer(), CareerAnswerer(models), adverts)  # in the order of asking
    quoting = QuotingAnswerer(library.words, models)
    wording = WordingAnswerer(provider, quoting, library.words, models)
    return Agent(understanding, specialists, wording, quoting, provider)


async def _make_searchable(
    stack: AsyncExitStack, library: Library, search: _Search, sandbox: Sandbox, *, watch: bool
) -> None:
    """Read and index the notes. With `watch`, start the loops that keep the indexes in step with them."""
    meaning = search.meaning
    finder = search.finder
    await asyncio.to_thread(_first_read, library)
    if search.supervisor:
        stack.push_async_callback(search.supervisor.stop)
        await search.supervisor.start(may_fill_later=watch)
        background.start(stack, "Watching Meilisearch", search.supervisor.keep)
    await asyncio.gather(sandbox.started(), asyncio.to_thread(finder.warm_up))
    check_confinement(sandbox, library.settings)

    if library.settings.local_models and watch:
        background.start(stack, "Embedding", partial(background.keep_models, meaning, finder, search.router))
        background.start(stack, "Embedding questions", partial(background.keep_prepared, meaning, search.prepared))
        stack.callback(search.question_vectors.close)
    elif library.settings.local_models:
        await meaning.catch_up()
        await background.embed_prepared(meaning, search.prepared)
    if watch:
        listeners = [index.notes_changed for index in (search.supervisor, meaning) if index]
        background.start(stack, "Watching the notes", partial(background.follow_folder, library, finder, listeners))


def _open_requests(
    stack: AsyncExitStack, library: Library, database: Database, errands: Errands, settings_file: Path | None
) -> Requests:
    """Return what takes visitors' messages, and start the loop that summarises each as it arrives."""
    arrivals: asyncio.Queue[Item] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def on_stored(item: Item) -> None:
        loop.call_soon_threadsafe(arrivals.put_nowait, item)

    registry = Registry(library.settings, database, settings_file)
    requests = Requests(library, database, registry, on_stored)
    background.start(stack, "Summarising", partial(background.add_summaries, arrivals, errands, requests))
    return requests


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
    """Read the notes with the garbage collector off: nearly all that is made is kept, so it would only slow things."""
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
