"""A pasted advert, through the real server and the local models."""

import json
import re

import pytest
from harness import ALL, MODELS, Site, eventually, signed_in, write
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


@pytest.fixture(scope="module")
def recruiter(sample):
    invite = sample.invite()
    visitor = sample.visitor(invite["token"])
    return visitor, visitor.ask(ADVERT)


def test_a_skill_or_a_date_gives_a_verdict(recruiter):
    _, answer = recruiter
    assert list(verdicts(answer).values()) == [
        *("unknown", "met", "unknown", "unmet", "unknown", "unknown"),
        *("met", "met", "unmet", "unknown", "unknown"),
    ]
    assert answer["citations"][answer["fit"][3]["citations"][0] - 1]["quote"] == "My notice period is three months."


def test_a_requirement_with_no_verdict_gets_the_closest_lines(recruiter):
    _, answer = recruiter
    assert "team of eight" in " ".join(answer["citations"][n - 1]["quote"] for n in answer["fit"][0]["citations"])
    assert ["Rust" in answer["citations"][n - 1]["quote"] for n in answer["fit"][2]["citations"]] == [True]
    assert "silent" not in answer["content"] + answer["html"]


def test_no_line_is_dropped_and_all_stay_text(recruiter):
    _, answer = recruiter
    shown = " ".join([*verdicts(answer), *answer["set_aside"]])
    assert all(line.removeprefix("- ") in shown for line in ADVERT.splitlines())
    assert "<script>" not in answer["html"]
    assert "<b>Harbours" not in answer["html"]


def test_the_public_is_not_judged_on_a_recruiters_notes(sample):
    answer = sample.visitor().ask(ADVERT)
    assert not [one for one in answer["citations"] if one["path"].startswith("career/")]
    assert verdicts(answer)["Notice period of one month or less"] == "unknown"


def test_an_advert_is_charged_by_its_size(recruiter):
    visitor, _ = recruiter
    assert visitor.get("/api/invite").json()["turns_left"] == 98


def test_a_fit_has_a_page_for_its_visitor_alone(sample, recruiter):
    visitor, _ = recruiter
    address = f"{visitor.conversation.removeprefix('/api')}/fit/{visitor.turns()[0]['id']}"
    assert "My notice period is three months." in visitor.get(address).text
    assert sample.visitor().get(address).status_code == 404


def test_only_a_recruiter_is_asked_for_an_advert(sample, recruiter):
    visitor, _ = recruiter
    assert "Paste your job advert" in visitor.get("/").text
    assert "Paste your job advert" not in sample.visitor().get("/").text


def test_the_owner_sees_the_evidence_and_dismisses_one_unknown_at_a_time(sample, recruiter):
    owner = signed_in(sample)
    page = owner.get(recruiter[0].conversation.replace("/api", "/admin")).text
    assert "My notice period is three months." in page.partition("Cited evidence")[2]
    gap = re.search(r'Business-fluent Mandarin.*?href="(/admin/gaps/[^"]+)"', owner.get("/admin/gaps").text, re.S)[1]
    owner.post(f"{gap}/dismiss")
    page = owner.get("/admin/gaps").text
    assert "OCPP" in page
    assert "Mandarin" not in page
    assert "Quayline" not in page


def test_a_role_switches_it_off_for_its_invites_too(sample):
    write(sample.roles, {"guest.toml": ALL})
    visitor = sample.visitor(sample.invite("guest")["token"])
    write(sample.roles, {"guest.toml": f"{ALL}\nfit = false"})
    assert visitor.ask(ADVERT)["fit"] == []
    assert "Paste your job advert" not in visitor.get("/").text


def test_the_timeline_answers_a_recruiter_and_not_the_public(sample, recruiter):
    assert "About 5 years" in sample.visitor(sample.invite()["token"]).ask("How long were you at Norrvide?")["content"]
    assert "worked that out" not in sample.visitor().ask("How long were you at Norrvide?")["content"]


def test_check_prints_the_timeline_and_names_a_starter_that_fails(tmp_path):
    roles = {"public": f'{ALL}\nstarters = ["Current job?", "Do you keep bees?"]'}
    printed = Site(tmp_path, {"cv.md": "## Nurse, Marlbrook Hospital, since 2019"}, roles).run("check").stdout
    assert re.search(r"2019 to now +job +Nurse +Marlbrook Hospital", printed)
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
NOT_MET = (
    "AWS,Kubernetes,Go,Fluent German,10 years of Java,Scala,Erlang,Emacs,C#,Python and Flask,Terraform,Elixir,Kafka"
)


@pytest.mark.parametrize("settings", [{}, MODELS], ids=["words", "models"])
def test_a_mere_mention_meets_nothing(tmp_path, settings):
    wanted = [*NOT_MET.split(","), "Running randomised trials", "Experience with Ansible"]
    advert = "Requirements:\n" + "".join(f"- {one}\n" for one in wanted)
    answer = Site(tmp_path, MENTIONS).json("ask", advert, **settings)
    assert list(verdicts(answer)) == wanted
    assert [one for one, verdict in verdicts(answer).items() if verdict in ("met", "partly")] == []
    assert verdicts(answer)["Experience with Ansible"] == "unmet"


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
        ("Some questions:\n- What is Lantern?\n- Where do you live?\n- Tell me about Python", None),
        ("I'm hiring for a backend role. Do you have experience with Go?", None),
        ("I read your essay. I have led teams for years. We tried that at my company. What would you do?", None),
    ],
)
def test_requirements_are_found_in_any_layout_and_questions_are_left_alone(advert, wanted):
    read = read_advert(advert, None)
    assert (read and list(read.requirements)) == wanted


@pytest.fixture(scope="module")
def worded(tmp_path_factory, model):
    with Site(tmp_path_factory.mktemp("worded")).serving(**model.environment(second_opinion="on"), **MODELS) as site:
        yield site


WANTED = ["Has led a team", "Has run a hospital", "Kubernetes", "Has been an astronaut"]


def all_met(request):
    """The first three rest on a real sentence, and the last on one that no note has."""
    number = next(n for n, text in passages(text_of(request)).items() if "I manage a team of eight" in text)
    quotes = ["I manage a team of eight"] * 3 + ["I flew to the Moon"]
    lines = [
        {"n": n, "verdict": "met", "quotes": [{"passage": int(number), "words": quote}]}
        for n, quote in enumerate(quotes, 1)
    ]
    return "\n".join(map(json.dumps, lines))


def fit_with(site):
    return site.visitor(site.invite()["token"]).ask("Requirements:\n- " + "\n- ".join(WANTED))


def test_a_providers_verdict_stands_only_past_the_rules_and_the_judge(worded, model):
    model.script(Reply(all_met), judge=Reply("1: yes\n2: no, it was a ferry company"))
    answer = fit_with(worded)
    assert list(verdicts(answer).values()) == ["met", "unknown", "unknown", "unknown"]
    assert answer["citations"][0]["quote"].startswith("I manage a team of eight engineers, counting myself")
    assert text_of(model.appeals[0]).count("<claim n=") == 2


def test_with_no_judge_or_no_provider_nothing_more_is_met(worded, model):
    for reply in (Reply(all_met), Reply(status=400)):
        model.script(reply, judge=Reply(status=400))
        assert set(verdicts(fit_with(worded)).values()) == {"unknown"}


def test_a_provider_is_given_the_cv_of_its_visitor(worded, model):
    for token, sees_it in [(worded.invite()["token"], True), (None, False)]:
        model.script("My notes don't say.")
        worded.visitor(token).ask("Which of your employers taught you the most about engineering?")
        given = passages(system_of(model.requests[0])).values()
        assert any("Harrowfell Weather Trust, 2010 to 2015" in one for one in given) == sees_it


def test_a_question_or_a_title_is_no_evidence_for_what_it_names(sample):
    replies = {
        "A security clearance": "I applied for one in 2021 and was turned down.",
        "Experience with Terraform": "My colleague Anna did all of that; I only watched.",
        "Experience with Ansible": "Yes. I used it daily for three years.",
    }
    write(sample.notes, {f"answers/{title}.md": f"---\npublish: true\n---\n{text}" for title, text in replies.items()})
    eventually(lambda: all(sample.public.sees(f"answers/{title}") for title in replies))
    advert = "Requirements:\n" + "".join(f"- {one}\n" for one in (*replies, "Experience with Go"))
    found = verdicts(sample.visitor(sample.invite()["token"]).ask(advert))
    assert list(found.values()) == ["unknown", "unknown", "met", "unknown"]
