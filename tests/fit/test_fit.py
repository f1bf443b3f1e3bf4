"""A pasted advert, through the real server and the local models."""

import json
import re

import pytest
from harness import ALL, MODELS, Site, cited_paths, eventually, mentions, signed_in, write
from scripted_model import Reply, passages, system_of, text_of

from corpus_server.fit.advert import read_advert

ADVERT = """Engineering Manager <b>Harbours</b>

About us
Quayline builds scheduling software for ports. We are 60 people.

Your kind of person
- Lead a team of 6–8 engineers
- 10+ years of software engineering experience
- Production experience with Rust
- Notice period of one month or less
- Willing to relocate
- Business-fluent Mandarin
- Strong Python and PostgreSQL
- A degree in mathematics or physics
- Able to start by January 2027
- Experience leading a team of 30 or more
- Knowledge of <script>OCPP</script>

Benefits
- 30 days of holiday
- A pension
"""


def verdicts(answer):
    return {point["requirement"]: point["verdict"] for point in answer["fit"]}


def quotes_for(answer, point):
    """Return the quotations that an answer gives for the requirement at this index."""
    return [answer["citations"][number - 1]["quote"] for number in answer["fit"][point]["citations"]]


def advert_for(requirements):
    return "Requirements:\n" + "".join(f"- {requirement}\n" for requirement in requirements)


@pytest.fixture(scope="module")
def recruiter(own_sample):
    """A recruiter who has pasted the advert."""
    visitor = own_sample.invited()
    visitor.ask(ADVERT)
    return visitor


@pytest.fixture(scope="module")
def answer(recruiter):
    (turn,) = recruiter.turns()
    return turn


def test_a_skill_or_a_date_gives_a_verdict(answer):
    assert verdicts(answer) == {
        "Lead a team of 6–8 engineers": "unknown",
        "10+ years of software engineering experience": "met",
        "Production experience with Rust": "unknown",
        "Notice period of one month or less": "unmet",
        "Willing to relocate": "unknown",
        "Business-fluent Mandarin": "unknown",
        "Strong Python and PostgreSQL": "met",
        "A degree in mathematics or physics": "met",
        "Able to start by January 2027": "unmet",
        "Experience leading a team of 30 or more": "unknown",
        "Knowledge of <script>OCPP</script>": "unknown",
    }


def test_a_verdict_quotes_what_it_rests_on(answer):
    assert quotes_for(answer, 3)[0] == "My notice period is three months."


def test_a_requirement_with_no_verdict_gets_the_closest_lines(answer):
    (on_rust,) = quotes_for(answer, 2)
    assert "Rust" in on_rust
    assert "team of eight" in " ".join(quotes_for(answer, 0))
    assert "silent" not in answer["content"] + answer["html"]


def test_no_line_is_dropped(answer):
    shown = " ".join([*verdicts(answer), *answer["set_aside"]])
    for line in ADVERT.splitlines():
        assert line.removeprefix("- ") in shown


def test_markup_in_an_advert_stays_text(answer):
    assert mentions(answer["html"], "<script>", "<b>Harbours") == []


def test_the_public_is_not_judged_on_a_recruiters_notes(sample):
    answer = sample.visitor().ask(ADVERT)
    assert [path for path in cited_paths(answer) if path.startswith("career/")] == []
    assert verdicts(answer)["Notice period of one month or less"] == "unknown"


def test_an_advert_is_charged_by_its_size(recruiter):
    assert recruiter.get("/api/invite").json()["turns_left"] == 98


def test_a_fit_has_a_page_for_its_visitor_alone(own_sample, recruiter, answer):
    address = f"{recruiter.conversation_url.removeprefix('/api')}/fit/{answer['id']}"
    assert "My notice period is three months." in recruiter.get(address).text
    assert own_sample.visitor().get(address).status_code == 404


def test_only_a_recruiter_is_asked_for_an_advert(sample):
    assert "Paste your job advert" in sample.invited().get("/").text
    assert "Paste your job advert" not in sample.public.get("/").text


def test_the_owner_sees_the_evidence(own_sample, recruiter):
    page = signed_in(own_sample).get(recruiter.conversation_url.replace("/api", "/admin")).text
    assert "My notice period is three months." in page.partition("Cited evidence")[2]


def test_each_unknown_requirement_is_a_gap_of_its_own(own_sample, recruiter):
    owner = signed_in(own_sample)
    gap = re.search(r'Business-fluent Mandarin.*?href="(/admin/gaps/[^"]+)"', owner.get("/admin/gaps").text, re.S)[1]
    owner.post(f"{gap}/dismiss")
    assert mentions(owner.get("/admin/gaps").text, "OCPP", "Mandarin", "Quayline") == ["OCPP"]


def test_a_role_switches_it_off_for_its_invites_too(own_sample):
    write(own_sample.roles, {"guest.toml": ALL})
    visitor = own_sample.invited("guest")
    write(own_sample.roles, {"guest.toml": f"{ALL}\nfit = false"})
    assert visitor.ask(ADVERT)["fit"] == []
    assert "Paste your job advert" not in visitor.get("/").text


def test_the_timeline_answers_only_those_who_read_the_cv(sample):
    assert "About 5 years" in sample.invited().ask("How long were you at Norrvide?")["content"]
    assert "worked that out" not in sample.visitor().ask("How long were you at Norrvide?")["content"]


def test_check_prints_the_timeline(tmp_path):
    printed = Site(tmp_path, {"cv.md": "## Nurse, Marlbrook Hospital, since 2019"}).output_of("check")
    assert re.search(r"2019 to now +job +Nurse +Marlbrook Hospital", printed)


def test_check_names_a_starter_that_fails(tmp_path):
    roles = {"public": f'{ALL}\nstarters = ["Current job?", "Do you keep bees?"]'}
    printed = Site(tmp_path, {"cv.md": "## Nurse, Marlbrook Hospital, since 2019"}, roles).run("check").stdout
    assert re.search(r"no sure answer \(1\):\s+public +Do you keep bees", printed)


MENTIONS = {
    "a.md": "I failed the AWS exam. My colleague Tomas knows Kubernetes. I go hiking. I speak a little German.",
    "b.md": "I lived in Oslo for 10 years and used Java there. I write C and Python.\n\n## Never used\n- Scala",
    "c.md": "Things I have never used:\n- Haskell\n- Erlang\n\n## Tools I refuse to use\n### Editors\nEmacs.",
    "d.md": "I want to learn Terraform.\n\n- [ ] Ship something in Elixir\n\n> I have run Kafka for years.",
    "cv.md": "## Skills\n\n- Learning: Go, Terraform\n- Fluent German (lapsed)\n- AWS (a little)\n- Python, C",
    "books/trials.md": "Running randomised trials in schools.",
    "answers/e.md": "# Have you used Ansible?\n\nNo. I automated our servers with shell scripts for years.",
}
ONLY_MENTIONED = [
    *["AWS", "Kubernetes", "Go", "Fluent German", "10 years of Java", "Scala", "Erlang", "Emacs", "C#"],
    *["Python and Flask", "Terraform", "Elixir", "Kafka", "Running randomised trials", "Experience with Ansible"],
]


@pytest.mark.parametrize("settings", [{}, MODELS], ids=["words", "models"])
def test_a_mere_mention_meets_nothing(tmp_path, settings):
    found = verdicts(Site(tmp_path, MENTIONS).json("ask", advert_for(ONLY_MENTIONED), **settings))
    assert list(found) == ONLY_MENTIONED
    assert [requirement for requirement, verdict in found.items() if verdict in ("met", "partly")] == []
    assert found["Experience with Ansible"] == "unmet"


@pytest.mark.parametrize(
    ("advert", "wanted"),
    [
        ("About us\nWe make ferries.\n\nYour day\n- Cobol\n\nRequirements\n- Python", ["Cobol", "Python"]),
        ("Requirements\nCobol skills\nFortran\nAda is mandatory.", ["Cobol skills", "Fortran", "Ada is mandatory."]),
        ("Requirements: Python, Cobol, 5 years of Ada", ["Python", "Cobol", "5 years of Ada"]),
        (
            "We make ferries. You must know Cobol well, and you have led a team. German would be a plus.",
            ["You must know Cobol well", "you have led a team.", "German would be a plus."],
        ),
    ],
)
def test_requirements_are_found_in_any_layout(advert, wanted):
    assert list(read_advert(advert, None).requirements) == wanted


@pytest.mark.parametrize(
    "message",
    [
        "Some questions:\n- What is Lantern?\n- Where do you live?\n- Tell me about Python",
        "I'm hiring for a backend role. Do you have experience with Go?",
        "I read your essay. I have led teams for years. We tried that at my company. What would you do?",
    ],
)
def test_questions_are_no_advert(message):
    assert read_advert(message, None) is None


@pytest.fixture(scope="module")
def worded(tmp_path_factory, model):
    with Site(tmp_path_factory.mktemp("worded")).serving(**model.environment(second_opinion="on"), **MODELS) as site:
        yield site


WANTED = ["Has led a team", "Has run a hospital", "Kubernetes", "Has been an astronaut"]


def all_met(request):
    """Call every requirement met. The first three rest on a real sentence, and the last on one that no note has."""
    number = next(n for n, text in passages(text_of(request)).items() if "I manage a team of eight" in text)
    quotes = ["I manage a team of eight"] * 3 + ["I flew to the Moon"]
    lines = [
        {"n": n, "verdict": "met", "quotes": [{"passage": int(number), "words": quote}]}
        for n, quote in enumerate(quotes, 1)
    ]
    return "\n".join(map(json.dumps, lines))


def fit_with(site):
    return site.invited().ask("Requirements:\n- " + "\n- ".join(WANTED))


def test_a_providers_verdict_stands_only_past_the_rules_and_the_judge(worded, model):
    model.script(Reply(all_met), judge=Reply("1: yes\n2: no, it was a ferry company"))
    answer = fit_with(worded)
    assert list(verdicts(answer).values()) == ["met", "unknown", "unknown", "unknown"]
    assert answer["citations"][0]["quote"].startswith("I manage a team of eight engineers, counting myself")
    assert text_of(model.appeals[0]).count("<claim n=") == 2


@pytest.mark.parametrize("reply", [Reply(all_met), Reply(status=400)], ids=["no judge", "no provider"])
def test_with_no_judge_or_no_provider_nothing_more_is_met(worded, model, reply):
    model.script(reply, judge=Reply(status=400))
    assert set(verdicts(fit_with(worded)).values()) == {"unknown"}


@pytest.mark.parametrize("is_invited", [True, False])
def test_a_provider_is_given_the_cv_only_for_those_who_read_it(worded, model, is_invited):
    visitor = worded.invited() if is_invited else worded.visitor()
    model.script("My notes don't say.")
    visitor.ask("Which of your employers taught you the most about engineering?")
    assert ("Harrowfell Weather Trust, 2010 to 2015" in system_of(model.requests[0])) == is_invited


def test_a_question_or_a_title_is_no_evidence_for_what_it_names(own_sample):
    replies = {
        "A security clearance": "I applied for one in 2021 and was turned down.",
        "Experience with Terraform": "My colleague Anna did all of that; I only watched.",
        "Experience with Ansible": "Yes. I used it daily for three years.",
    }
    write(
        own_sample.notes, {f"answers/{title}.md": f"---\npublish: true\n---\n{text}" for title, text in replies.items()}
    )
    eventually(lambda: all(own_sample.public.sees(f"answers/{title}") for title in replies))
    advert = advert_for([*replies, "Experience with Go"])
    found = verdicts(own_sample.invited().ask(advert))
    assert list(found.values()) == ["unknown", "unknown", "met", "unknown"]


def test_a_fit_report_opens_for_a_colleague_on_the_same_invite_alone(sample):
    token = sample.invite()["token"]
    asker = sample.visitor(token)
    turn = asker.events("Requirements:\n- Python\n- PostgreSQL\n- Leading a team")[0].data["turn"]
    conversation = asker.conversation_url.rpartition("/")[2]
    forwarded = sample.visitor().get(f"/i/{token}?report={conversation}/{turn}", follow_redirects=True)
    assert "PostgreSQL" in forwarded.text
    assert sample.invited().get(forwarded.url).status_code == 404
    assert sample.public.get(forwarded.url).status_code == 404
