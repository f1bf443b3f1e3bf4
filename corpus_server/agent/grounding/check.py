"""One sentence of a model's against its passages, as far as this machine can judge it.

It blocks, so it is never called on the event loop.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from corpus_server.agent import markers
from corpus_server.agent.grounding import forms, rules, speech
from corpus_server.agent.grounding.cited_passage import CitedPassage
from corpus_server.agent.grounding.claims import Claims, copied
from corpus_server.agent.grounding.originals import Originals
from corpus_server.agent.grounding.plain import CODE, LINK, plain
from corpus_server.agent.grounding.yes_no import answers_yes_or_no
from corpus_server.agent.turn import Verdict
from corpus_server.corpus.text import fold
from corpus_server.index.languages import STOP_WORDS, WORD, detect
from corpus_server.tools.results import Excerpt, Line

if TYPE_CHECKING:
    from corpus_server.inference.networks import Entailer

UNCITED = "it cites no passage"


class Statement(Struct, frozen=True):
    """A sentence in its place in a draft."""

    written: str  # with its markers, its bullet and the space after it
    before: str = ""  # the sentence before it
    lead_in: str = ""  # the line above its list
    passages: tuple[int, ...] = ()  # those that it cites, or else those that the rest of the draft cites

    @property
    def text(self) -> str:
        return plain(self.written)

    @property
    def is_cited(self) -> bool:
        return bool(markers.cited(self.written))

    @property
    def is_code(self) -> bool:
        code = CODE.match(self.written)
        return bool(code and code["fence"])

    @property
    def answers_yes_or_no(self) -> bool:
        return answers_yes_or_no(self.text, opens=not self.before)


class Checker:
    def __init__(
        self, passages: Mapping[int, Excerpt], question: str, owner: str = "", entailer: "Entailer | None" = None
    ) -> None:
        self._passages = passages
        self._question = question
        self._owner = owner
        self._claims = Claims(question, owner, entailer)

    def check(self, statement: Statement) -> Verdict:
        """Apply the exact rules, and then the local model. A verdict that is not `settled` is worth an appeal."""
        sentence = statement.written.strip()
        problem = self._broken_rule(statement)
        if problem:
            return Verdict(sentence, problem, 0.0, by="rule")
        if self._needs_no_support(statement):
            return Verdict(sentence, borrows=statement.is_code)
        if not statement.passages:
            return Verdict(sentence, UNCITED, 0.0, settled=False)
        text = statement.text
        originals = self._originals(statement)
        opinion = self._claims.weigh(text, self._language(text, originals), originals, plain(statement.lead_in))
        return Verdict(
            sentence,
            opinion.problem,
            opinion.support,
            borrows=not statement.is_cited,
            unchecked=opinion.unchecked,
            settled=opinion.sure and not _depends_on_context(statement),
        )

    def check_question(self, question: str, options: Sequence[str], passages: Sequence[int]) -> Verdict:
        """Check a question to the visitor.

        It needs no judge if it is one of the `forms`, such as "Which do you mean?", and its options pass `are_names`.
        """
        whole = " / ".join([question, *options])
        if markers.cited(whole) or LINK.search(whole):
            return Verdict(whole, "it has a marker or a link", 0.0, by="rule")
        problem = self._broken_rule(Statement(whole, passages=tuple(passages)))
        if problem:
            return Verdict(whole, problem, 0.0, by="rule")
        if forms.is_form(question) and self.are_names(options):
            return Verdict(whole)
        return Verdict(whole, "it may state something that the evidence does not", 0.0, settled=False)

    def are_names(self, options: Sequence[str]) -> bool:
        """Return whether there are options, and each is a title or heading of the evidence, or one such as "both"."""
        names = set(forms.OTHER_OPTIONS)
        for excerpt in self._passages.values():
            names.update(map(fold, [excerpt.title, *excerpt.heading.split(" › ")]))
        return bool(options) and all(fold(option) in names for option in options)

    def _broken_rule(self, statement: Statement) -> str:
        """Return which exact rule a statement breaks, in words, or nothing."""
        for passage in statement.passages:
            if passage not in self._passages:
                return f"there is no passage {passage}"
        originals = self._originals(statement)
        cited = list(originals.cited.values())
        problem = rules.wrong_form(statement.written, cited)
        text = statement.text
        if problem or copied(text, originals) or self._needs_no_support(statement):
            return problem
        if any(excerpt.verbatim for excerpt in cited):
            return rules.VERBATIM
        premise = originals.premise(originals.retold(text)) if cited else ""
        language = self._language(text, originals)
        return rules.wrong_figure(text, language, CitedPassage(cited, self._owner), premise, self._question)

    def _needs_no_support(self, statement: Statement) -> bool:
        """Return whether it is one of the server's own sentences, or code that is copied from the evidence."""
        if not statement.is_code:
            return forms.is_form(statement.text)
        _language_name, _, between_fences = statement.written.strip().strip("`~").partition("\n")
        code = " ".join(between_fences.split())
        lines: list[Line] = []
        for excerpt in self._passages.values():
            if not excerpt.verbatim:
                lines += excerpt.lines
        return any(line.kind == "code" and code in " ".join(line.text.split()) for line in lines)

    def _originals(self, statement: Statement) -> Originals:
        return Originals({passage: self._passages[passage] for passage in statement.passages})

    def _language(self, text: str, originals: Originals) -> str:
        """Return the language of a sentence: in doubt, that of its passages or of the question."""
        written = next((excerpt.language for excerpt in originals.cited.values()), "en")
        asked = detect(WORD.findall(self._question), [written, *STOP_WORDS])
        words = WORD.findall(text)
        if asked == written:
            return detect(words, [written, *STOP_WORDS])
        lowered = [word.lower() for word in words]
        return max([written, asked], key=lambda language: len(STOP_WORDS[language].intersection(lowered)))


def _depends_on_context(statement: Statement) -> bool:
    """Return whether a statement takes its meaning from words that the local model has not read.

    A "Yes" takes it from the question, and an "It…" from the sentence before. The "It…" does not count if that sentence
    cites all of the same passages.
    """
    if statement.answers_yes_or_no:
        return True
    follows_its_source = set(statement.passages) <= set(markers.cited(statement.before))
    return bool(statement.before and speech.POINTS_BACK.match(statement.text)) and not follows_its_source
