"""What the rules alone may call met, for a CV that is kept as data."""

import json

import pytest

from corpus_server.access.scope import Audience
from corpus_server.fit.demand import demand_of
from corpus_server.fit.judging import judge_alone
from corpus_server.tools.results import SearchResult

STUDIES = [("MSc", "Combat Systems"), ("LLM", "International Law")]
CV = {
    "work": [{"name": "Orrery", "position": "Analyst", "startDate": "2019"}],
    "education": [
        {"institution": "Eastmere University", "studyType": degree, "area": area, "endDate": "2011"}
        for degree, area in STUDIES
    ],
    "skills": [{"name": "Tools", "keywords": ["Python", "Postgres"]}],
}


@pytest.fixture
def verdict_on(library_of):
    scope = library_of({"resume.json": json.dumps(CV)}).scope(Audience())
    return lambda requirement: judge_alone(requirement, demand_of(requirement), SearchResult([], 0.0), scope).verdict


@pytest.mark.parametrize(
    "requirement",
    [
        "Python",
        "You must know Python",
        "We are looking for someone who knows Python",
        "Databases, including Postgres",
        "A master's degree",
        "BS/MS in combat systems",
        "An LLM in international law",
    ],
)
def test_a_requirement_that_the_cv_covers_is_met(verdict_on, requirement):
    assert verdict_on(requirement) == "met"


@pytest.mark.parametrize(
    "requirement",
    [
        "Proficiency in MS Excel",
        "LLM experience",
        "MBA",
        "Kubernetes is essential, and you must know Python",
        "Python, including Django",
    ],
)
def test_a_requirement_that_only_looks_covered_is_not(verdict_on, requirement):
    assert verdict_on(requirement) == "unknown"
