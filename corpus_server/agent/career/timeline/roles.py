"""Which of the owner's jobs count as time in a role."""

import re

from corpus_server.access.scope import Scope
from corpus_server.agent.career.timeline.entries import Timeline
from corpus_server.agent.career.timeline.reading import Entry
from corpus_server.agent.career.timeline.vocabulary import WORDS, has
from corpus_server.index.languages import analyse, term

_LEADER = "manag"
_SAME = {
    **dict.fromkeys(analyse(" ".join([*WORDS["leaders"], "leadership"]), "en").split(), _LEADER),
    **{
        term(word, "en"): term(same, "en")
        for word, same in [("developer", "engineer"), ("analytics", "analyst"), ("UX", "user")]
    },
}
_HAD_PEOPLE = re.compile(
    r"(?i)\b(?:line.manag\w+|direct reports?|(?:manag|supervis)\w+ (?:an? |the )?(?:\w+ )?(?:team|staff|people)"
    r"|(?:manag|supervis)\w+ (?:\d+|two|three|four|five|six|seven|eight|nine|ten) "
    r"|(?:led|lead) (?:an? |the )?(?:\w+ )?team)"
)


def role_terms(role: str) -> frozenset[str]:
    """Words for the same work, such as all those for a leader, are one term."""
    return frozenset(_SAME.get(one, one) for one in analyse(role, "en").split())


def title_terms(job: Entry) -> frozenset[str]:
    return role_terms(job.title)


def is_leading_people(role: str) -> bool:
    return role_terms(role.replace("direct reports", "manager")) - role_terms("people staff team line") == {_LEADER}


def jobs_as(role: str, timeline: Timeline, scope: Scope) -> list[Entry]:
    """A bare "manager" is one of people, whatever the title was."""
    if is_leading_people(role):
        return [job for job in timeline.jobs if _led_people(job, scope)]
    return [job for job in timeline.jobs if (wanted := role_terms(role)) and wanted <= title_terms(job)]


def _led_people(job: Entry, scope: Scope) -> bool:
    blocks = scope.collection.notes[job.path].blocks
    by_title = _LEADER in title_terms(job) and not has("managed_things", job.title)
    shares_lines = any(re.search(r"(?i)\bthen\b", blocks[index].text) for index in job.blocks)
    return by_title or (not shares_lines and any(_HAD_PEOPLE.search(blocks[index].text) for index in job.details))
