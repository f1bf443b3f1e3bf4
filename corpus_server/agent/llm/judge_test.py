"""The built-in test of a judge, and the memory of how each model did. A small model says yes to anything."""

import asyncio
import hashlib
import logging
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from corpus_server.agent.grounding.check import Statement
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.providers.base import Model
from corpus_server.agent.llm.providers.failures import CutShortError
from corpus_server.agent.llm.second_opinion import NO_VERDICT, second_opinion
from corpus_server.tools.results import Excerpt, Line

log = logging.getLogger(__name__)
MAX_TRUE_STOPPED = 1  # of the test's six true sentences; no false sentence may pass
_FILE = Path(__file__).with_name("judge_test.toml").read_bytes()


class _Passage(Struct, frozen=True):
    title: str
    text: str


class _Claim(Struct, frozen=True):
    sentence: str
    cites: tuple[int, ...]
    supported: bool


class _Test(Struct, frozen=True):
    owner: str
    question: str
    passages: list[_Passage]
    claims: list[_Claim]


TEST = msgspec.toml.decode(_FILE, type=_Test)


class Score(Struct, frozen=True):
    false_passed: int
    true_stopped: int

    @property
    def passed(self) -> bool:
        return not self.false_passed and self.true_stopped <= MAX_TRUE_STOPPED

    def __str__(self) -> str:
        true = sum(claim.supported for claim in TEST.claims)
        false = len(TEST.claims) - true
        stopped = false - self.false_passed
        passed = true - self.true_stopped
        return f"it stopped {stopped} of {false} false sentences, and passed {passed} of {true} true ones"


class Scores:
    """How each model did, in a file that `askme doctor` writes too. If the file is lost, they are tested again."""

    def __init__(self, data: Path) -> None:
        self._file = data / "judges.json"
        self._unsaved: dict[str, Score] = {}
        self._testing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def of(self, model: Model) -> Score | None:
        return self._all().get(_key(model))

    async def known_or_tested(self, meter: Meter) -> Score:
        """Return the model's score. Of the turns that want it at once, one takes the test and the others wait."""
        async with self._testing[_key(meter.model)]:
            return self.of(meter.model) or await self.test(meter)

    async def test(self, meter: Meter) -> Score:
        score = await _take_test(meter)
        if not score.passed:
            log.warning("The model %s is not used as a judge: %s", meter.model.connection.model, score)
        await asyncio.to_thread(self._remember, _key(meter.model), score)
        return score

    def _all(self) -> dict[str, Score]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=dict[str, Score]) | self._unsaved
        except (OSError, msgspec.DecodeError):
            return self._unsaved

    def _remember(self, key: str, score: Score) -> None:
        self._unsaved[key] = score
        try:
            self._file.write_bytes(msgspec.json.encode(self._all()))
        except OSError as error:
            log.warning("A judge's score could not be saved: %s", error.strerror)
            return
        self._unsaved = {}


def _key(model: Model) -> str:
    """Return the key of a model's score, which changes with its name, address or effort, and with the test itself."""
    connection = model.connection
    named = msgspec.json.encode([connection.base_url, connection.model, connection.effort])
    return hashlib.sha256(named + _FILE).hexdigest()[:32]


async def _take_test(meter: Meter) -> Score:
    passages = {}
    for n, passage in enumerate(TEST.passages, 1):
        lines = (Line(passage.text, "", "text"),)
        passages[n] = Excerpt(
            path=passage.title.lower(), title=passage.title, url="", index=0, lines=lines, language="en"
        )
    statements = [Statement(claim.sentence, passages=claim.cites) for claim in TEST.claims]
    try:
        problems = await second_opinion(meter, statements, passages, TEST.question, TEST.owner)
    except CutShortError:  # it rambles on, as a small model does
        problems = [NO_VERDICT] * len(statements)
    results = list(zip(TEST.claims, problems, strict=True))
    false_passed = [claim for claim, problem in results if not claim.supported and not problem]
    true_stopped = [claim for claim, problem in results if claim.supported and problem]
    return Score(len(false_passed), len(true_stopped))
