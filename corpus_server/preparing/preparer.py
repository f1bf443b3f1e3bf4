"""Sends notes to the provider to be prepared: its model writes down which questions each note's sentences answer.

One call gets one view of one note. Each result is stored at once, so a run can stop anywhere.
"""

import asyncio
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

# Set by hand, not fitted.
KEEP_UP_SECONDS = 600  # between automatic runs: long enough that a note is seldom paid for while it is being written
MAX_FAILURES_IN_A_ROW = 3  # then the provider is taken to be down
MAX_TRIES = 2  # for one view until the owner asks again, since a call that fails may be paid for


class PreparingRun(Struct):
    roles: Sequence[str]  # whose views are prepared
    total: int = 0
    done: int = 0
    answers: int = 0
    problem: str = ""  # the latest failure, in words for the owner
    is_over: bool = False


class _Failure(Struct):
    """What is known of a view that could not be prepared."""

    problem: str
    tries_left: int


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
    """Does one run at a time. A command awaits `run`. In a server, `serve` does the runs that `begin` asks for."""

    def __init__(self, library: Library, store: PreparedStore, errands: Errands) -> None:
        self._library = library
        self._store = store
        self._errands = errands
        self._asked: asyncio.Queue[PreparingRun] = asyncio.Queue()
        self._failures: dict[str, _Failure] = {}  # by a view's digest
        self.last: PreparingRun | None = None

    @property
    def is_running(self) -> bool:
        return bool(self.last and not self.last.is_over)

    async def begin(self, roles: Sequence[str]) -> None:
        """Ask for a run, unless one is going on. It is a coroutine because the queue belongs to the event loop."""
        if self.is_running:
            return
        for failure in self._failures.values():
            failure.tries_left = 1
        self.last = PreparingRun(roles)
        self._asked.put_nowait(self.last)

    def stop(self) -> None:
        """End the run once the note in hand is done."""
        if self.last:
            self.last.is_over = True

    async def serve(self) -> None:
        """Do each run that the owner asks for. Between those, run now and then for the roles in `roles_kept_up`."""
        while True:
            try:
                run = await asyncio.wait_for(self._asked.get(), KEEP_UP_SECONDS)
            except TimeoutError:
                roles = await asyncio.to_thread(lambda: self._store.roles_kept_up)
                if not roles or self.is_running:
                    continue
                run = PreparingRun(roles)
                self.last = run
            await self.run(run)

    async def run(self, run: PreparingRun, after_each: Callable[[], object] = lambda: None) -> None:
        """Prepare one view after another, until none is left, the run is stopped, or too many fail in a row."""
        tried: set[str] = set()
        failures_in_a_row = 0
        try:
            while failures_in_a_row < MAX_FAILURES_IN_A_ROW:
                view = await self._next_view(run, tried)
                if not view or run.is_over:
                    return
                tried.add(view.digest)
                if await self._prepare(view, run):
                    failures_in_a_row = 0
                    after_each()
                else:
                    failures_in_a_row += 1
        finally:
            run.is_over = True

    async def _next_view(self, run: PreparingRun, tried: set[str]) -> Note | None:
        """Return the view to send next. Those that have failed before come last.

        The notes are read anew each time, so that nothing is sent that the owner has hidden meanwhile.
        """
        await asyncio.to_thread(self._library.refresh)
        roles = [role for role in run.roles if role in self._library.roles.by_name]
        views = await asyncio.to_thread(pending, self._library, self._store, roles)
        run.total = run.done + len(views)
        untried = [view for view in views if view.digest not in tried]
        view = max(untried, key=self._tries_left, default=None)
        if view and not self._tries_left(view):
            run.problem = self._failures[view.digest].problem
            return None
        return view

    def _tries_left(self, view: Note) -> int:
        failure = self._failures.get(view.digest)
        return failure.tries_left if failure else MAX_TRIES

    async def _prepare(self, view: Note, run: PreparingRun) -> bool:
        """Send one view and store what comes back. Return whether that worked."""
        try:
            offers = await self._errands.prepare(view)
        except AskmeError as error:
            run.problem = f"{view.path} was not prepared: {error}"
            if not isinstance(error.__cause__, BudgetSpentError):
                self._failures[view.digest] = _Failure(run.problem, self._tries_left(view) - 1)
            return False
        result = await asyncio.to_thread(store_for, self._library, self._store, view, offers)
        run.done += 1
        run.answers += result.stored
        return True
