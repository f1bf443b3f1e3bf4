"""Requirements that name a skill which stands, with no qualification, in the owner's own list of skills."""

import re
from collections.abc import Iterator
from itertools import chain

from corpus_server.access.scope import Scope
from corpus_server.agent.career.evidence import quotation_of
from corpus_server.corpus.parsing.lead_ins import lead_ins
from corpus_server.corpus.text import fold, sentences
from corpus_server.fit.demand import Demand
from corpus_server.fit.judgement import Judgement
from corpus_server.profile.listed import Listed
from corpus_server.profile.profile import profile_of
from corpus_server.profile.vocabulary import has

MAX_SKILL_WORDS = 3
MAX_ITEM_WORDS = 4  # a line with a longer item is a sentence, and no list
_BETWEEN_SKILLS = re.compile(r"\s*(?:[,;•·|]| / | and | & )\s*")


def of_skills(demand: Demand, scope: Scope) -> Judgement | None:
    """Judge a requirement that names skills and asks for nothing else.

    "Python and SQL" is met if the owner lists both, and "Python or Go" if they list either. "Python, including Django"
    needs Django.
    """
    options = [[fold(named) for named in _BETWEEN_SKILLS.split(option) if named] for option in demand.options]
    is_only_skills = all(len(skill.split()) <= MAX_SKILL_WORDS for skill in chain.from_iterable(options))
    later_words = chain.from_iterable(option.split()[1:] for option in demand.options)
    # In "Python or Go for trading", the last words may be meant of both options, so a bare "Python" is not enough.
    has_a_setting = len(options) > 1 and any(word.islower() for word in later_words)
    if demand.mastery or demand.amount or not is_only_skills or has_a_setting:
        return None
    listed: dict[str, Listed] = {}
    for line in profile_of(scope).listed("skills"):
        for skill in _skills_in(line, scope):
            listed.setdefault(fold(skill), line)
    if demand.instances:  # they are the last of the options
        options = options[-len(demand.instances) :]
    for option in options:
        if option and all(skill in listed for skill in option):
            lines = dict.fromkeys(listed[skill] for skill in option)
            return Judgement("met", [quotation_of(line.path, line.block, scope) for line in lines])
    return None


def _skills_in(line: Listed, scope: Scope) -> Iterator[str]:
    """Yield the skills on a line that is a plain list, with no word such as "learning" on it or above it.

    A table's row yields nothing, since a table may give each skill a level.
    """
    note = scope.collection.notes[line.path]
    passage = next((passage for passage in note.passages if passage.start <= line.block < passage.end), None)
    if not passage or note.blocks[line.block].kind == "row":
        return
    above = " ".join([passage.heading, *list(lead_ins(note, passage))[line.block - passage.start]])
    for sentence in sentences(line.text):
        items = _BETWEEN_SKILLS.split(re.sub(r"^[^:,]*:", "", sentence).strip(" ."))
        is_a_list = all(len(item.split()) <= MAX_ITEM_WORDS for item in items)
        if is_a_list and not has("not_held", f"{above} {sentence}") and not re.search("n['’]t|☐", sentence):
            yield from items
