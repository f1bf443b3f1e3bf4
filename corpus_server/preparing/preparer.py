"""Has the provider prepare notes, one view a call. Each is stored as it is done, so a run can stop anywhere."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from corpus_server.agent.llm.budget import BudgetSpentError
from corpus_server.agent.llm.errands import Errands
from corpus_server.agent.llm.preparing import tokens_for
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import counted
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.prepared.store import PreparedStore
from corpus_server.preparing.pending import pending, store_for

KEEP_UP_SECONDS = 600  # long enough that a note is seldom paid for while it is being written
FAILURES_IN_A_ROW = 3
UNASKED_TRIES = 2  # of one view, since a call that fails may be paid for


class PreparingRun(Struct):
    total: int
    done: int = 0
    answers: int = 0
    problem: str = ""  # the last one
    is_over: bool = False


def cost_of(views: Sequence[Note], daily_tokens: int) -> str:
    """Return in words what preparing these would cost."""
    if not views:
        return "all are prepared"
    tokens = [tokens_for(view) for view in views]
    read = sum(of_prompt for of_prompt, _ in tokens)
    written = sum(of_reply for _, of_reply in tokens)
    share = (read + written) / max(daily_tokens, 1)
    budget = f"{max(share, 0.01):.0%} of a day's budget" if share <= 1 else f"the budget of {share:.1f} days"
    calls = counted(len(views), "call")
    return f"{calls}, with about {read:,} tokens read and {written:,} written, which is {budget}"


class Preparer:
    def __init__(self, library: Library, store: PreparedStore, errands: Errands) -> None:
        self._library = library
        self._store = store
        self._errands = errands
        self._asked: asyncio.Queue[Sequence[str]] = asyncio.Queue()
        self._failures: Counter[str] = Counter()  # by a view's digest
        self.last: PreparingRun | None = None

    @property
    def is_running(self) -> bool:
        return bool(self.last and not self.last.is_over)

    async def begin(self, roles: Sequence[str]) -> None:
        """Hand a run to `serve`, unless one is going on."""
        if not self.is_running:
            self.last = PreparingRun(0)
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

    async def run(self, roles: Sequence[str], progress: Callable[[PreparingRun], object] = id) -> PreparingRun:
        """Prepare those roles' views, and call `progress` after each."""
        run = PreparingRun(0)
        self.last = run
        try:
            await self._prepare(run, roles, progress)
        finally:
            run.is_over = True
        return run

    async def _prepare(
        self, run: PreparingRun, roles: Sequence[str], progress: Callable[[PreparingRun], object]
    ) -> None:
        """Prepare one view after another, until none is left, the run is stopped, or too many fail in a row."""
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
                offers = await self._errands.prepare(view)
            except AskmeError as error:
                run.problem = f"{view.path} was not prepared: {error}"
                failures += 1
                if not isinstance(error.__cause__, BudgetSpentError):
                    self._failures[view.digest] += 1
                continue
            stored = await asyncio.to_thread(store_for, self._library, self._store, view, offers)
            run.done += 1
            run.answers += stored.stored
            failures = 0
            progress(run)
