"""One sentence of a model's against the passages that it cites. It blocks, so it is never called on the event loop."""

from collections.abc import Mapping, Sequence, Set
from typing import TYPE_CHECKING

from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.claims import Claims, copied, doubted
from corpus_server.agent.grounding.framing import unframed
from corpus_server.agent.grounding.harmless import Harmless
from corpus_server.agent.grounding.originals import ENOUGH_SHARED, Original, Originals
from corpus_server.agent.grounding.plain import CODE, LINK, has_markup, is_label, plain
from corpus_server.agent.turn import Verdict
from corpus_server.corpus.text import sentences
from corpus_server.tools.results import Excerpt

if TYPE_CHECKING:
    from corpus_server.inference.networks import Entailer

MAX_SENTENCE_CHARACTERS = 3000
UNCITED = "it cites no passage"
COMMITS = "it commits the owner to something"


class Checker:
    def __init__(
        self, passages: Mapping[int, Excerpt], question: str, owner: str = "", entailer: "Entailer | None" = None
    ) -> None:
        self._passages = passages
        self._question = question
        self._harmless = Harmless(passages, question, owner)
        self._claims = Claims(passages, question, owner, entailer)

    def check(self, sentence: str, nearby: Sequence[int] = (), lead_in: str = "") -> Verdict:
        """One with no marker is judged against `nearby`: the next citation, or that of the `lead_in` above an item."""
        verdict = self._judge(sentence, markers.cited(sentence) or nearby, plain(lead_in))
        return replace(verdict, sentence=sentence.strip())

    def check_question(self, question: str, options: Sequence[str]) -> Verdict:
        """A question to the visitor cites nothing, so it may only name what has already been named."""
        whole, harmless = " / ".join([question, *options]), self._harmless
        problem = _forbidden(whole)
        if markers.cited(whole) or LINK.search(whole):
            problem = "it has a marker or a link"
        elif not all(harmless.is_question(one) or harmless.is_lead_in(one) for one in map(plain, sentences(question))):
            problem = "it names or states something that the evidence does not"
        elif not all(harmless.is_option(plain(option)) for option in options):
            problem = "an option names something that the evidence does not"
        return Verdict(whole, problem, claims=False)

    def retold_by(self, sentence: str, *, surely: bool = False, known: Set[Original] = frozenset()) -> list[Original]:
        """The owner's words that can stand in its place, with what they point to unless that is `known`.

        `surely` gives none if they have little to do with either it or the question.
        """
        originals, text = self._originals(sentence), plain(sentence)
        chosen = originals.retold(text, least=ENOUGH_SHARED, asked=self._question) if originals.cited else []
        if surely and not any(originals.bears_on(one, text, self._question) for one in chosen):
            return []
        context = (
            other for one in chosen for other in originals.leaned_on(one) if other.line == one.line or other > one
        )
        # A line that announces a list is shown as its items' label.
        whole = sorted({*chosen, *(set(context) - known)})
        return [one for one in whole if not any(one.text in other.lead_ins for other in whole)]

    def covered_by(self, sentence: str) -> list[Original]:
        originals = self._originals(sentence)
        return [one for one in originals.every if originals.is_covered(one, plain(sentence))]

    def copied_by(self, sentence: str) -> list[Original]:
        return copied(plain(sentence), self._originals(sentence))

    def _originals(self, sentence: str) -> Originals:
        return Originals({n: self._passages[n] for n in markers.cited(sentence) if n in self._passages})

    def _judge(self, sentence: str, numbers: Sequence[int], lead_in: str) -> Verdict:
        if unknown := [n for n in numbers if n not in self._passages]:
            return doubted(f"there is no passage {unknown[0]}")
        if (code := CODE.match(sentence)) and code["fence"] and not sentence[code.end() :].strip():
            is_code = self._harmless.is_code(sentence)
            return Verdict("", borrows=True) if is_code else doubted("its code block holds words that the notes lack")
        if problem := _forbidden(sentence):
            return doubted(problem)
        cited = [self._passages[n] for n in numbers]
        if stray := [link[2] for link in LINK.finditer(sentence) if not _may_link(link[2], cited)]:
            return doubted(f"the link to {stray[0]} is not in the passages that it cites")
        text = plain(sentence)
        if cited and not speech.DISCLAIMER.search(text):
            verdict = self._claims.judge(self._without_label(text), numbers, lead_in)
            return self._uncited(sentence, text, verdict, cited) if verdict.problem and is_label(sentence) else verdict
        if self.copied_by(sentence):  # the owner may well write "I'm not sure"
            return self._claims.judge(text, numbers)
        if speech.DISCLAIMER.search(text):
            return self._with_disclaimer(unframed(text), numbers)
        return self._uncited(sentence, text, doubted(UNCITED))

    def _uncited(self, sentence: str, text: str, otherwise: Verdict, cited: Sequence[Excerpt] = ()) -> Verdict:
        harmless, text = self._harmless, unframed(text)
        if (
            harmless.is_courtesy(text)
            or harmless.is_question(text)
            or (is_label(sentence) and harmless.is_lead_in(text, cited))
        ):
            return Verdict("", claims=False, borrows=not harmless.is_topic(text))
        return otherwise

    def _with_disclaimer(self, text: str, numbers: Sequence[int]) -> Verdict:
        parts = speech.ASIDE.split(text)
        disclaimers = [part for part in parts if speech.DISCLAIMER.search(part)]
        if not all(map(self._harmless.is_disclaimer, disclaimers)):
            return Verdict(
                "",
                "it says that the notes are silent, but adds something of its own",
                0.0,
                disclaims=True,
                claims=False,
            )
        rest = ", ".join(part.strip() for part in parts if part not in disclaimers)
        if self._harmless.is_courtesy(speech.NO.sub("", rest)):
            return Verdict("", claims=False, disclaims=True, borrows=True)
        return replace(self._claims.judge(rest, numbers), borrows=True) if numbers else doubted(UNCITED)

    def _without_label(self, text: str) -> str:
        label, colon, after = text.partition(": ")
        return after if colon and self._harmless.is_topic(label) and not speech.UNDONE.search(label) else text


def _forbidden(sentence: str) -> str:
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return f"it passes the limit of {MAX_SENTENCE_CHARACTERS} characters for a sentence"
    if has_markup(sentence):
        return "it holds an image or HTML"
    return COMMITS if speech.COMMITMENT.search(unframed(plain(sentence))) else ""


def _may_link(address: str, cited: Sequence[Excerpt]) -> bool:
    written = (word.strip("().,;") for excerpt in cited for word in excerpt.text.split())
    return address.removeprefix("mailto:") in {*written, *(excerpt.url for excerpt in cited)}
