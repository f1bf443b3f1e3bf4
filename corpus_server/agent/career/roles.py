"""Which of the owner's jobs count as time in a role."""

from corpus_server.index.languages import analyse, term
from corpus_server.profile.entry import Entry
from corpus_server.profile.profile import Profile

_SAME = {term(word, "en"): term(same, "en") for word, same in [("developer", "engineer"), ("management", "manager")]}
_OF_ANY_ROLE = frozenset(analyse("experience professional working work using total career overall", "en").split())
_OF_LEADING = frozenset(analyse("manager lead leader leadership people team staff line", "en").split())


def role_terms(role: str) -> frozenset[str]:
    """Return the words that say which role or skill it is."""
    return frozenset(_SAME.get(word, word) for word in analyse(role, "en").split()) - _OF_ANY_ROLE


def jobs_as(role: str, profile: Profile) -> list[Entry]:
    """Return the jobs whose titles have every word of a role.

    A role such as "manager" or "team lead" gets none, since no title tells whether its holder managed people.
    """
    wanted = role_terms(role)
    if wanted <= _OF_LEADING:
        return []
    return [job for job in profile.jobs if wanted <= role_terms(job.title)]
