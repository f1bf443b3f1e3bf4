"""Jobs and education, as they are read from a CV and asked about."""

import re

import pytest
from harness import ALL, write

from corpus_server.access.scope import Audience
from corpus_server.agent.career.answers import answer_from
from corpus_server.agent.career.questions import understand
from corpus_server.agent.turn import Exchange, Trace
from corpus_server.console.writing.confirming import confirm
from corpus_server.profile.confirmed import row_of
from corpus_server.profile.periods import period_in
from corpus_server.profile.profile import entries_in, profile_of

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
        ("May, 2021 - Jul, 2023", "May 2021 to July 2023"),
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
    assert [(job.name, str(job.period)) for job in profile_of(scope).jobs] == [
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
    assert profile_of(library_of(notes, {"public": ALL}).scope(Audience())).entries == ()


def confirmed(library):
    """Return the public's Scope once the owner has confirmed all that was proposed."""
    note = library.vault.notes["cv"]
    confirm(library, note, [row_of(entry, note) for entry in entries_in(note, ())])
    return library.scope(Audience())


@pytest.fixture
def ask(library_of):
    scope = confirmed(library_of({"cv.md": CV}))

    def answer(question, last=None):
        asked = understand(question, last, profile_of(scope), None)
        return answer_from(profile_of(scope), asked, scope, Trace()) if asked else None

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
        ("How many years of experience do you have?", "counting the overlap once", "Career break"),
        ("highest degree?", "MSc Acoustics", "PhD"),
    ],
)
def test_questions_of_order_and_length_are_answered_with_their_lines(ask, question, has, lacks):
    answer = ask(question)
    assert has in answer.content
    assert lacks not in answer.content
    for citation in answer.citations:
        assert [line for line in citation.quote.split("\n") if line not in CV] == []


def test_an_overlap_counts_once(library_of):
    cv = "- Tutor, Eastmere College, Jan 2010 – Dec 2013\n- Tutor, Corio College, Jan 2012 – Dec 2014"
    scope = confirmed(library_of({"cv.md": cv}))
    asked = understand("how long were you a tutor?", None, profile_of(scope), None)
    assert answer_from(profile_of(scope), asked, scope, Trace()).content.startswith("**5 years** ")


def test_an_employer_is_known_by_its_name_in_brackets(library_of):
    cv = "work: [{name: Danggeun Pay (KarrotPay), position: Engineer, startDate: 2015-01, endDate: 2016-12}]"
    scope = library_of({"cv.yml": cv}).scope(Audience())
    assert answer_to("How long were you at KarrotPay?", scope).content.startswith("**2 years** ")


@pytest.mark.parametrize(
    ("page", "opening"), [(CV, "[The whole CV]"), ("[Download it](https://example.com/cv.pdf)", "[The page for my CV]")]
)
def test_only_a_page_with_jobs_is_called_the_whole_cv(library_of, page, opening):
    scope = library_of({"cv.md": page}).scope(Audience())
    assert answer_to("Can I see your CV?", scope).content.startswith(opening)


@pytest.fixture
def two_northwinds(library_of):
    cv = """work:
    - {name: Northwind Bank, position: Analyst, startDate: 2019-01, endDate: 2020-12}
    - {name: Northwind Traders, position: Clerk, startDate: 2012-01, endDate: 2018-12}
    - {name: Corio College, position: Tutor, startDate: 2010-01, endDate: 2011-12}"""
    return library_of({"cv.yml": cv}).scope(Audience())


@pytest.mark.parametrize("question", ["How long were you at Northwind?", "When did you join Northwind?"])
def test_a_name_that_fits_two_employers_gets_the_dates_of_both(two_northwinds, question):
    content = answer_to(question, two_northwinds).content
    assert content.startswith("More than one employer in my notes goes by that name:")
    assert re.findall("Analyst|Clerk|Tutor", content) == ["Clerk", "Analyst"]


def test_what_came_before_such_a_name_is_shown_in_the_list_of_jobs(two_northwinds):
    content = answer_to("Where did you work before Northwind?", two_northwinds).content
    assert re.findall("Analyst|Clerk|Tutor", content) == ["Analyst", "Clerk", "Tutor"]


def test_the_whole_name_of_one_of_them_gets_its_figure(two_northwinds):
    assert answer_to("How long were you at Northwind Traders?", two_northwinds).content.startswith("**7 years** ")


def test_two_jobs_with_one_title_in_two_notes_are_two_jobs(library_of):
    notes = {"cv.md": "## Engineer, Acme Ltd, 2015 – 2018", "resume.md": "## Engineer, Beta Ltd, 2018 – 2021"}
    assert [job.employer for job in profile_of(library_of(notes).scope(Audience())).jobs] == ["Acme Ltd", "Beta Ltd"]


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
        "years as a manager?",
        "Are you a test engineer?",
        "Where did you work before ACME?",
        "Do you like ½ days?",
    ],
)
def test_other_questions_are_left_to_the_search(ask, question):
    assert ask(question) is None


def test_there_and_that_point_to_the_last_answer(ask):
    first = ask("first job?")
    last = Exchange("first job?", first.content, first.citations)
    assert "3 years" in ask("How long were you there?", last).content
    assert "Wordhoard" in ask("And after that?", last).content


def answer_to(question, scope):
    return answer_from(profile_of(scope), understand(question, None, profile_of(scope), None), scope, Trace())


def test_what_is_only_proposed_is_quoted_with_no_figure(library_of):
    answer = answer_to("How long were you at Quarrel?", library_of({"cv.md": CV}).scope(Audience()))
    assert answer.content == "From the CV:\n\n- Test Engineer, Quarrel Systems · Jan 2014 – Dec 2016 [1]"


def test_a_confirmation_lapses_when_its_line_changes(library_of):
    library = library_of({"cv.md": CV})
    confirmed(library)
    write(library.notes_folder, {"cv.md": CV.replace("Mar 2021 – present", "Mar 2021 – Jun 2024")})
    library.refresh()
    jobs = profile_of(library.scope(Audience())).jobs
    assert [(job.title, str(job.period)) for job in jobs if not job.is_known] == [
        ("Head of Support", "March 2021 to June 2024")
    ]


def test_a_confirmation_follows_a_rename(library_of):
    library = library_of({"cv.md": CV})
    confirmed(library)
    (library.notes_folder / "cv.md").rename(library.notes_folder / "resume.md")
    library.refresh()
    assert {(job.path, job.standing) for job in profile_of(library.scope(Audience())).jobs} == {("resume", "confirmed")}


def test_a_confirmed_job_in_a_private_part_stays_hidden(library_of):
    library = library_of({"cv.md": CV.replace("Wordhoard", "Wordhoard #private")})
    assert "Wordhoard" not in repr(profile_of(confirmed(library)).entries)
    assert "Wordhoard" in (library.notes_folder / "Confirmed CV entries.md").read_text()


@pytest.mark.parametrize(
    "layout",
    [
        "Orrery\n\n### Backend Engineer\n\nMay 2019 - September 2022 (3 years 5 months) Leeds, England, United Kingdom",
        "### Orrery\n\n5 years\n\n### Lead\n\n2022 - 2024\n\nCairo, Egypt\n\n### Backend Engineer\n\n2019 - 2022\n\nCairo, Egypt",
        "- **Orrery** · Leeds, UK\n\n*Backend Engineer* · *2019 – 2022*\n\n- **Billing:** Built the billing service.",
        "### Backend Engineer\n\n#### Orrery\n\nz July 2019 – July 2022\n\n- Leeds, UK",
        "### Backend Engineer, Routing\n\nOrrery, Leeds\n\n2019 – 2022",
        "### Backend Engineer - Orrery\n\n2019 – 2022",
        "2019 - 2022 - Brussels, Belgium\n\n### Backend Engineer Orrery\n\nWebsite: https://orrery.example",
    ],
)
def test_the_employer_is_no_town_team_or_label(library_of, layout):
    scope = library_of({"CV.md": f"## Experience\n\n{layout}\n"}).scope(Audience())
    assert profile_of(scope).jobs[0].name == "Backend Engineer at Orrery"
    assert profile_of(scope).jobs[0].period.last.year == 2022


@pytest.mark.parametrize("degree", ["BSc (Hons) Physics", "BSc Physics, First Class", "BSc Physics, 3.8 GPA"])
def test_the_school_is_the_university(library_of, degree):
    scope = library_of({"CV.md": f"## Education\n\n### {degree}\n\nEastmere University, 2010 – 2013"}).scope(Audience())
    assert [study.employer for study in profile_of(scope).studies] == ["Eastmere University"]
