"""The exact rules, which no model overrules: markup, commitments, links, `verbatim` notes, figures and dates."""

import calendar
from collections.abc import Sequence
from datetime import date

from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.arithmetic import worked_out
from corpus_server.agent.grounding.cited_passage import CitedPassage
from corpus_server.agent.grounding.facts import missing_facts
from corpus_server.agent.grounding.plain import LINK, has_markup, plain
from corpus_server.agent.grounding.tokens import MONTH, Token, read
from corpus_server.tools.results import Excerpt

MAX_SENTENCE_CHARACTERS = 3000
COMMITS = "it commits the owner to something"
VERBATIM = "its note may only be quoted, in whole sentences"
_SMALL_COUNTS = ("2", "3", "4", "5", "6")
_MONTH_NUMBERS = {name.lower(): str(number) for number, name in enumerate(calendar.month_name) if name}


def wrong_form(sentence: str, cited: Sequence[Excerpt]) -> str:
    """Return why a sentence may not be shown whatever it says of the notes, or nothing."""
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return f"it passes the limit of {MAX_SENTENCE_CHARACTERS} characters for a sentence"
    if has_markup(sentence):
        return "it holds an image or HTML"
    if speech.COMMITMENT.search(plain(sentence)):
        return COMMITS
    for link in LINK.finditer(sentence):
        if not _may_link(link[2], cited):
            return f"the link to {link[2]} is not in the passages that it cites"
    return ""


def _may_link(address: str, cited: Sequence[Excerpt]) -> bool:
    known = {excerpt.url for excerpt in cited}
    for excerpt in cited:
        known.update(word.strip("().,;") for word in excerpt.text.split())
    return address.removeprefix("mailto:") in known


def wrong_figure(text: str, language: str, source: CitedPassage, premise: str, question: str) -> str:
    """Return why a figure, date or address of a sentence cannot come from its passages, or nothing.

    `premise` holds the sentences that it retells. Whether a figure is said of the right thing is for a model to judge.
    """
    claim = read(text, language)
    for fact in missing_facts(claim, source):
        if fact.kind == "name" or worked_out(fact, premise, date.today()):
            continue
        if _is_month_spelled_otherwise(fact, claim, source, language):
            continue
        if _is_the_visitors(fact, claim, read(question, language)):
            continue
        if _may_count_points(fact, text, read(premise, source.language)):
            continue
        return f"“{fact.text}” is not in the passages that it cites"
    return ""


def _is_month_spelled_otherwise(figure: Token, claim: Sequence[Token], source: CitedPassage, language: str) -> bool:
    """Return whether a figure is a month that the passages write in another way.

    It may be "March" for a passage's 2021-03 or "März", or the 3 of a date for a passage's "March".
    """
    if figure.unit == MONTH:
        has_two_digits = any(len(token.text) == 2 for token in source.find(_MONTH_NUMBERS[figure.term]))
        return has_two_digits or language != source.language
    months = {_MONTH_NUMBERS[token.term] for token in source.tokens if token.unit == MONTH}
    beside_a_year = any(token.kind == "year" and token.clause == figure.clause for token in claim)
    return figure.term in months and beside_a_year and not figure.unit


def _is_the_visitors(figure: Token, claim: Sequence[Token], question: Sequence[Token]) -> bool:
    """Return whether a figure is the question's, repeated only to deny or compare it, as in "120k is below that"."""
    if figure.kind == "address" or all(token.term != figure.term for token in question):
        return False
    clause = [token for token in claim if token.clause == figure.clause]
    after = clause[clause.index(figure) :]
    return any(token.kind == "negator" for token in clause) or any(token.kind == "qualifier" for token in after)


def _may_count_points(figure: Token, text: str, premise: Sequence[Token]) -> bool:
    """Return whether a figure may count what is listed, as in "It has two parts:", where the notes give no count."""
    is_spelled = figure.text not in text  # the token has "2" where the sentence has "two"
    if is_spelled and figure.term == "1":  # an article or "first" in another language
        return True
    if not is_spelled or figure.unit or figure.term not in _SMALL_COUNTS:
        return False
    return not any(token.kind == "number" and not token.unit for token in premise)
