"""Jobs and education, as they are read from a CV and asked about."""

import pytest
from harness import ALL

from corpus_server.access.scope import Audience
from corpus_server.agent.career.timeline.answers import answer_from
from corpus_server.agent.career.timeline.entries import timeline_of
from corpus_server.agent.career.timeline.periods import period_in
from corpus_server.agent.career.timeline.questions import understand
from corpus_server.agent.turn import Exchange, Trace

CV = """## Experience

### Head of Support, Brightwater Ltd
*Leeds · Mar 2021 – present*

- Ran the 2022 migration
- Managed a team of six

### Support Engineer, Brightwater Ltd
*Jan 2019 – Feb 2021*

### Career break
July 2018 to December 2018

### Freelance Translator, Wordhoard
Jan 2016 – Jun 2018

### Test Engineer, Quarrel Systems
Jan 2014 – Dec 2016

## Education

- BSc Physics, Eastmere University, 2010 – 2013
- MSc Acoustics, Eastmere University, 2014
- PhD Acoustics, Eastmere University, 2024 – present

## Volunteering

- Treasurer, Allotment Society, 2020 – present
"""


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Sept. 2017 – Mar 2019", "September 2017 to March 2019"),
        ("03/2019 - to date", "March 2019 to now"),
        ("2020-03 → 2022-07", "March 2020 to July 2022"),
        ("2008-11", "2008 to 2011"),
        ("1998–02", "1998 to 2002"),
        ("Jan '15 until Aug '17", "January 2015 to August 2017"),
        ("since 15.03.2021", "March 2021 to now"),
        ("June–August 2014", "June 2014 to August 2014"),
        ("Leeds 2015 –", "2015 to now"),
        ("Summer 2014", "2014"),
    ],
)
def test_dates_are_read_however_they_are_spelt(written, read):
    assert str(period_in(written).period) == read


@pytest.mark.parametrize(
    "layout",
    [
        "## Nurse, Marlbrook Hospital (2012–2019)",
        "## Marlbrook Hospital\nNurse, 2012 to 2019",
        "## Marlbrook Hospital, 2012 to 2019\n\n**Nurse, from 2012.** I ran the night shift.",
        "**Nurse** at Marlbrook Hospital, Bristol\n2012 - 2019",
        "**Marlbrook Hospital**, Bristol\n*Nurse*, 2012 – 2019",
        "Nurse\nMarlbrook Hospital · Full-time\n2012 - 2019 · 7 yrs",
        "- 2012–19: Nurse @ Marlbrook Hospital",
        "| From | To | Role | Where |\n|-|-|-|-|\n| 2012 | 2019 | Nurse | Marlbrook Hospital |",
        "#### 2012 – 2019\n- **Position:** Nurse\n- **Employer:** Marlbrook Hospital",
        "\ufeff## Nurse | Marlbrook Hospital\r\n\r\n2012 – 2019\r\n",
    ],
)
def test_a_job_is_read_in_any_layout(library_of, layout):
    scope = library_of({"CV.md": f"{layout}\n\n- Led the Ward Move (2015–2016)\n"}).scope(Audience())
    assert [(job.name, str(job.period)) for job in timeline_of(scope).jobs] == [
        ("Nurse at Marlbrook Hospital", "2012 to 2019")
    ]


@pytest.mark.parametrize(
    "notes",
    [
        {"people/alice/cv.md": CV},
        {"Alice's CV.md": CV},
        {"CV template.md": CV},
        {"cv.md": f"---\nauthor: Alice\n---\n{CV}"},
        {"cv.md": f"---\nprivate: true\n---\n{CV}"},
        {"cv.md": "Ask me.\n\n" + CV.replace("## Experience", "## Experience #private").partition("## Education")[0]},
        {"about.md": "## Heroes\n\n- Engineer, Bell Labs, 1950 – 1970"},
    ],
)
def test_another_persons_or_a_hidden_cv_gives_no_timeline(library_of, notes):
    assert timeline_of(library_of(notes, {"public": ALL}).scope(Audience())).entries == ()


@pytest.fixture
def ask(library_of):
    scope = library_of({"cv.md": CV}).scope(Audience())

    def answer(question, last=None):
        asked = understand(question, last, timeline_of(scope), None)
        return answer_from(timeline_of(scope), asked, scope, Trace()) if asked else None

    return answer


@pytest.mark.parametrize(
    ("question", "has", "lacks"),
    [
        ("current job?", "Head of Support", "Treasurer"),
        ("what was your first job", "Test Engineer", "Translator"),
        ("What did you do before Brightwater?", "Career break", "Support Engineer"),
        ("where did she go after quarel", "Wordhoard", "Brightwater"),
        ("Where were you working in 2017?", "Wordhoard", "Quarrel"),
        ("How long were you at Quarrel?", "**3 years** at Quarrel Systems. I worked that out", "Wordhoard"),
        ("how many years as an engineer?", "5 years and 2 months", "Head of"),
        ("years as a manager?", "Head of Support", "Support Engineer"),
        ("How many years of experience do you have?", "counting the overlap once", "Career break"),
        ("highest degree?", "MSc Acoustics", "PhD"),
    ],
)
def test_questions_of_order_and_length_are_answered_with_their_lines(ask, question, has, lacks):
    answer = ask(question)
    assert has in answer.content
    assert lacks not in answer.content
    assert all(line in CV for citation in answer.citations for line in citation.quote.split("\n"))


def test_an_overlap_counts_once(library_of):
    cv = "- Tutor, Eastmere College, Jan 2010 – Dec 2013\n- Tutor, Corio College, Jan 2012 – Dec 2014"
    scope = library_of({"cv.md": cv}).scope(Audience())
    asked = understand("how long were you a tutor?", None, timeline_of(scope), None)
    assert answer_from(timeline_of(scope), asked, scope, Trace()).content.startswith("**5 years** ")


@pytest.mark.parametrize(
    "question",
    [
        "Why did you leave Quarrel?",
        "How long did the migration at Brightwater take?",
        "What does Brightwater do?",
        "What job do you want next?",
        "How long were you at Google?",
        "Where did you work in 1999?",
        "How many years of Python?",
    ],
)
def test_other_questions_are_left_to_the_search(ask, question):
    assert ask(question) is None


def test_there_and_that_point_to_the_last_answer(ask):
    first = ask("first job?")
    last = Exchange("first job?", first.content, first.citations)
    assert "3 years" in ask("How long were you there?", last).content
    assert "Wordhoard" in ask("And after that?", last).content
