"""Has the provider prepare notes, one view a call. Each is stored as it is done, so a run can stop anywhere."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from corpus_server.agent.agent import Agent
from corpus_server.agent.llm.budget import BudgetSpentError
from corpus_server.agent.llm.preparing import tokens_for
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library
from corpus_server.owner.preparing.pending import pending, store_for
from corpus_server.prepared.store import PreparedStore

KEEP_UP_SECONDS = 600  # long enough that a note is seldom paid for while it is being written
FAILURES_IN_A_ROW = 3
UNASKED_TRIES = 2  # of one view, since a call that fails may be paid for


class Run(Struct):
    total: int
    done: int = 0
    answers: int = 0
    problem: str = ""  # the last one
    is_over: bool = False


def cost_of(views: Sequence[Note], daily_tokens: int) -> str:
    """Return in words what preparing these would cost."""
    if not views:
        return "all are prepared"
    read, written = map(sum, zip(*map(tokens_for, views), strict=True))
    share = (read + written) / max(daily_tokens, 1)
    budget = f"{max(share, 0.01):.0%} of a day's budget" if share <= 1 else f"the budget of {share:.1f} days"
    calls = f"{len(views)} call{'' if len(views) == 1 else 's'}"
    return f"{calls}, with about {read:,} tokens read and {written:,} written, which is {budget}"


class Preparer:
    def __init__(self, library: Library, store: PreparedStore, agent: Agent) -> None:
        self._library = library
        self._store = store
        self._agent = agent
        self._asked: asyncio.Queue[Sequence[str]] = asyncio.Queue()
        self._failures: Counter[str] = Counter()  # by a view's digest
        self.last: Run | None = None

    @property
    def is_running(self) -> bool:
        return bool(self.last and not self.last.is_over)

    async def begin(self, roles: Sequence[str]) -> None:
        """Hand a run to `serve`, unless one is going on."""
        if not self.is_running:
            self.last = Run(0)
            self._failures = Counter(dict.fromkeys(self._failures, 1))
            self._asked.put_nowait(roles)

    def stop(self) -> None:
        """End the run once the note in hand is done."""
        if self.last:
            self.last.is_over = True

    async def serve(self) -> None:
        """Do each run that the owner asks for, and now and then the notes that they want kept up."""
        while True:
            try:
                roles = await asyncio.wait_for(self._asked.get(), KEEP_UP_SECONDS)
            except TimeoutError:
                roles = await asyncio.to_thread(lambda: self._store.kept_up)
            if roles:
                await self.run([role for role in roles if role in self._library.roles.by_name])

    async def run(self, roles: Sequence[str], progress: Callable[[Run], object] = id) -> Run:
        run = self.last = Run(0)
        try:
            await self._prepare(run, roles, progress)
        finally:
            run.is_over = True
        return run

    async def _prepare(self, run: Run, roles: Sequence[str], progress: Callable[[Run], object]) -> None:
        tried: set[str] = set()
        failures = 0
        while not run.is_over and failures < FAILURES_IN_A_ROW:
            # Looked at anew each time, so that nothing is sent that the owner has hidden meanwhile.
            await asyncio.to_thread(self._library.refresh)
            views = await asyncio.to_thread(pending, self._library, self._store, roles)
            run.total = run.done + len(views)
            untried = (view for view in views if view.digest not in tried)
            view = min(untried, key=lambda view: self._failures[view.digest], default=None)
            if not view or self._failures[view.digest] >= UNASKED_TRIES:
                return
            tried.add(view.digest)
            try:
                offers = await self._agent.prepare(view)
            except AskmeError as error:
                run.problem, failures = f"{view.path} was not prepared: {error}", failures + 1
                self._failures[view.digest] += not isinstance(error.__cause__, BudgetSpentError)
                continue
            stored = await asyncio.to_thread(store_for, self._library, self._store, view, offers)
            run.done, run.answers, failures = run.done + 1, run.answers + stored.stored, 0
            progress(run)
