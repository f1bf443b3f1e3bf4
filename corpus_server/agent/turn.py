"""What goes into a turn, what it reports on the way, and what comes out."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from corpus_server.access.scope import Audience
from corpus_server.access.shares import Caller
from corpus_server.settings import Connection

MAX_QUESTION_CHARACTERS = 12_000
LONG_QUESTION_CHARACTERS = 300
LONG_QUESTION_LINES = 3
UNCERTAIN_BELOW = 0.7  # in confidence; part of the documented `answer` event
JUST_UNCERTAIN = 0.69  # the highest confidence, to two places, that is still uncertain


class Citation(Struct, frozen=True):
    n: int
    path: str
    title: str
    url: str
    quote: str
    speaker: str = ""  # whose words they are, if not the owner's


class Exchange(Struct, frozen=True):
    """An earlier turn whose notes the visitor may still see."""

    question: str
    content: str
    citations: tuple[Citation, ...] = ()
    about: str = ""  # the note on whose page it was asked
    recap: bool = False
    abstained: bool = False


class OwnKey(Struct, frozen=True):
    """A visitor's key for one of the owner's `visitor_providers`. It lives for one turn."""

    provider: Annotated[str, Meta(max_length=100)]
    key: Annotated[str, Meta(pattern=r"^[!-~]{1,500}$")]

    def __repr__(self) -> str:
        return f"OwnKey({self.provider!r})"


class Request(Struct, frozen=True):
    question: str
    audience: Audience = Audience()
    about: str = ""  # the note on whose page it is asked
    history: tuple[Exchange, ...] = ()
    actions: tuple[str, ...] = ()  # those that may be proposed
    visitor: str = ""  # what they asked to have remembered
    own_key: OwnKey | None = None
    caller: Caller = Caller()
    connected: dict[str, Connection] = {}  # the connected actions among `actions`, by name
    barred: frozenset[tuple[str, int]] = frozenset()  # set by the agent: passages that the owner has barred for it

    @property
    def is_long(self) -> bool:
        """Whether it may be an advert, which is many questions' work."""
        return len(self.question) > LONG_QUESTION_CHARACTERS or self.question.count("\n") >= LONG_QUESTION_LINES


class Progress(Struct, frozen=True):
    step: str
    label: str


class Card(Struct, frozen=True):
    uri: str
    data: Any


class Text(Struct, frozen=True):
    text: str


Emit = Callable[[Progress | Card | Text], None]


def ignore_events(event: Progress | Card | Text) -> None:
    """Stand in for `emit` where nobody is waiting."""


class Source(Struct, frozen=True):
    path: str
    title: str
    url: str


FitVerdict = Literal["met", "partly", "unmet", "unknown"]


class Fit(Struct, frozen=True):
    """One requirement of an advert."""

    requirement: str
    verdict: FitVerdict
    citations: tuple[int, ...] = ()
    remark: str = ""  # the server's own, such as a figure that it worked out


class Answer(Struct, frozen=True):
    content: str
    citations: tuple[Citation, ...] = ()
    confidence: float = 1.0
    abstained: bool = False
    mode: Literal["quote", "model"] = "quote"
    fallback: str | None = None  # why a site with a model quoted instead
    nearest: tuple[Source, ...] = ()
    recap: bool = False
    borrows: bool = False  # some of its words may come from notes that it does not cite
    proposes: str | None = None
    unchecked: bool = False  # no model read its wording, so rules alone passed it
    cut_short: bool = False  # the model reached its limit, and these are the sentences before that
    fit: tuple[Fit, ...] = ()  # for an advert
    set_aside: tuple[str, ...] = ()  # the advert's lines that were not taken to be requirements
    suggested: dict[str, str | int | float] = {}  # for the fields of the action that it proposes

    @property
    def uncertain(self) -> bool:
        return self.confidence < UNCERTAIN_BELOW and not self.abstained


class ClarifyingQuestion(Struct, frozen=True):
    """A question back to the visitor, in place of an answer."""

    content: str
    options: tuple[str, ...]
    requires_input: bool = True


class Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


class Verdict(Struct, frozen=True):
    """What the check made of one sentence that a model wrote."""

    sentence: str
    problem: str = ""  # empty if it passed
    support: float = 1.0  # the chance that its passages say it
    borrows: bool = False  # it may use words of passages that it does not cite
    unchecked: bool = False  # neither an entailment model nor a judge read it
    by: Literal["rule", "local", "judge"] = "local"
    settled: bool = True  # false if a judge should be asked; with no judge, the verdict stands


class ToolUse(Struct, frozen=True):
    name: str
    arguments: Any
    error: str = ""


class Shown(Struct, frozen=True):
    """A passage as it stood in a turn's evidence, under its number."""

    n: int
    path: str
    heading: str
    text: str


class Trace(Struct):
    """What a turn did, for the owner alone. The caller makes it, so that a turn that is stopped still leaves one."""

    role_hash: str = ""
    prompt_parts: tuple[str, ...] = ()
    prompt_hash: str = ""
    model_calls: int = 0
    usage: Usage = field(default_factory=Usage)
    tools: list[ToolUse] = []
    evidence: list[Shown] = []
    verdicts: list[Verdict] = []
    paths: set[str] = set()  # every note that a tool gave this turn anything of
    dismissed: list[int] = []  # an advert's requirements that the owner has taken out of Gaps
    cost: int = 1  # in an invite's questions
    failure: str = ""  # why a site with a model quoted instead
    digests: dict[str, str] = {}  # of the notes in `paths`, as the visitor saw them when the turn began
