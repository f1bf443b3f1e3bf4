"""Private callouts and sections, unlisted notes, and taking words back."""

import json
import re

import pytest
from harness import ALL, Site, eventually, mentions, signed_in, write
from scripted_model import text_of

from corpus_server.access.scope import OWNER, Audience
from corpus_server.corpus.rendering.render import render_note

ROLES = {"public": ALL, "recruiter": "allow = []", "friend": "allow = []"}
CV = """# CV

I build ferries.

> [!private|Recruiter, friend]- Pay
> My salary is OKAPI. #money [[other]] ![[slip.png]]
> > [!private]
> > I would take ZEBRA.

## Health #private

ZEBRA.

### Details

ZEBRA.

## Hobbies

I row.
"""


def page(library, audience, path="cv"):
    seen = library.scope(audience).collection
    return render_note(seen.pages[path], seen)


@pytest.fixture
def library(library_of):
    return library_of({"cv.md": CV, "other.md": "![[cv]] ![[cv#Details]]", "slip.png": "x"}, ROLES)


def test_the_public_view_lacks_a_private_parts_words(library):
    public = library.scope(Audience()).collection
    assert "OKAPI" not in repr(public.notes)
    assert "OKAPI" not in page(library, Audience(), "other")
    assert [heading.text for heading in public.notes["cv"].headings] == ["CV", "Hobbies"]


def test_the_public_view_lacks_all_that_hangs_on_a_private_part(library):
    public = library.scope(Audience()).collection
    assert public.files == {}
    assert public.tags == {}
    assert public.incoming(public.notes["other"]) == []


def test_a_role_gets_the_files_and_tags_of_its_own_parts(library):
    recruiter = library.scope(Audience("recruiter")).collection
    assert list(recruiter.files) == ["slip.png"]
    assert list(recruiter.tags) == ["money"]


def test_a_role_reads_its_own_parts_without_learning_who_else_does(library):
    recruiter = Audience("recruiter")
    theirs = repr(library.scope(recruiter).collection.notes) + page(library, recruiter, "other")
    assert mentions(theirs, "OKAPI", "ZEBRA", "friend") == ["OKAPI"]


@pytest.mark.parametrize("label", ["Only you and recruiter, friend", ">Only you<", "those under it: only you"])
def test_the_owner_is_told_who_reads_each_part(library, label):
    assert label in page(library, OWNER)


def test_each_label_stands_in_its_own_part(library):
    in_order = re.findall("Only you and|OKAPI|>Only you<|ZEBRA", page(library, OWNER))
    assert in_order[:4] == ["Only you and", "OKAPI", ">Only you<", "ZEBRA"]


def test_a_view_is_the_note_that_never_had_the_part(public_of):
    plain = "# CV\n\nI build ferries.\n\n## Hobbies\n\nI row.\n"
    assert public_of({"cv.md": CV}).notes["cv"] == public_of({"cv.md": plain}).notes["cv"]


@pytest.mark.parametrize(
    "part",
    [
        ">[!PRIVATE]\nZEBRA",
        "> [!private] ZEBRA",
        "> [! private ]\n> ZEBRA",
        "> [!private: recruiter]\n> ZEBRA",
        "> [!private|recruiter\n> ZEBRA",
        "> [!note|private]\n> ZEBRA",
        "> [!note]\n> Open.\n> [!private]\n> a\n>\n> ZEBRA",
        "- item\n  > [!private]\n  > ZEBRA",
        "- > [!private]\n  > a\n> ZEBRA",
        "\t> [!private]\n\t> ZEBRA",
        "[!private]\nZEBRA",
        "[!private]\n\nZEBRA",
        "> [!private] Pay\n- ZEBRA",
        "> [!private]\n\n> ZEBRA",
        *(
            f"> {marker}\n> ZEBRA"
            for marker in ("![private]", "[private]", "[!privat]", r"\[!private\]", "## [!private]")
        ),
        "\u200b> [!private]\n> ZEBRA",
        "- Pay: > [!private] ZEBRA",
        "!!! private\n\n    a\n\n    ZEBRA",
        "```ad-private\nZEBRA\n```",
        "### Pay #private\n\nBase: 90\n---\nZEBRA\n\n### Next",
        "## Pay # private\nZEBRA\n\n## Next",
        "<details>\n> [!private]\n> ZEBRA\n\n</details>",
        "> [!private]\n> %% a\n\nb %%\n> ZEBRA",
        "> [!private]\n> ```\n> a\n>\n> ```\n> ZEBRA[^1]\n\n[^1]: ZEBRA",
        "## Pay#private\nZEBRA\n\n```\n## Code\n```\n> ## Quoted\n\nZEBRA\n\n# Next",
        "Pay #Private\n---\nZEBRA\n\n## Next",
        "<br>\n## Pay #private\nZEBRA\n\n## Next",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_part_is_private_however_it_is_typed(library_of, part, newline):
    library = library_of({"cv.md": f"Before.\n\n{part}\n\nAfter.".replace("\n", newline)}, ROLES)
    for role in ("public", "recruiter"):
        shown = page(library, Audience(role))
        assert "ZEBRA" not in shown
        assert "Before." in shown
        assert "After." in shown
    assert "ZEBRA" in page(library, OWNER)


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    notes = {
        "cv.md": CV,
        "other.md": "See [[offer]].",
        "slip.png": "x",
        "jobs/offer.md": "---\nunlisted: true\ndate: 2024-01-01\n---\nHERON #heron [[other]] ![[heron.png]]",
        "heron.png": "x",
        "slips.md": "Call +44 7700 900123.\n\nThe wifi password is hunter22.\n\n## Salary\n\n£85,000.\n\n"
        "## More\n\nAKIAIOSFODNN7EXAMPLE\n\nOn 01.02.2024 we had 2,300,000 passengers, and my password is safe.",
    }
    with Site(tmp_path_factory.mktemp("site"), notes, ROLES).serving(**model.environment()) as site:
        yield site


def test_an_unlisted_note_opens_by_its_address(site):
    assert "noindex" in site.public.get("/wiki/jobs/offer").text
    assert site.public.get("/files/heron.png").status_code == 200
    assert 'href="/wiki/jobs/offer"' in site.public.get("/wiki/other").text


@pytest.mark.parametrize(
    "address", ["/", "/wiki", "/tags", "/search?q=heron", "/api/graph", "/feed.xml", "/sitemap.xml", "/llms.txt"]
)
def test_an_unlisted_note_is_in_no_list(site, address):
    assert "jobs" not in site.public.get(address).text


def test_an_unlisted_note_makes_no_backlink(site):
    assert "Linked from" not in site.public.get("/wiki/other").text


def test_no_tool_reaches_an_unlisted_note(site):
    assert site.public.post("/api/tools/corpus_read", json={"path": "jobs/offer"}).status_code == 404
    assert site.public.tool("links", path="other")["outgoing"] == []


def test_an_invite_reads_its_part_until_that_is_taken_back(site, model):
    visitor = site.invited()
    model.script("My salary is OKAPI {OKAPI}.")
    turn = visitor.events("What is your salary?")[0].data["turn"]
    assert "OKAPI" in json.dumps(visitor.turns())
    write(site.notes, {"cv.md": CV.replace("Recruiter, ", "").replace("My salary is", "Salary:")})
    eventually(lambda: "OKAPI" not in visitor.get("/wiki/cv").text)
    assert (
        "OKAPI" not in json.dumps(visitor.turns()) + visitor.get(f"{visitor.conversation_url}/turns/{turn}/events").text
    )
    write(site.notes, {"cv.md": CV})
    eventually(lambda: "OKAPI" in visitor.get("/wiki/cv").text)


@pytest.mark.parametrize("hidden", ["My door code is %% 4711 %%.", "---\nprivate: true\n---\nMy door code is 4711."])
def test_nothing_new_is_made_from_words_that_have_gone(site, model, hidden):
    write(site.notes, {"door.md": "My door code is 4711."})
    visitor = site.visitor()
    eventually(lambda: "4711" in visitor.get("/wiki/door").text)
    model.script("My door code is 4711 {door code}.", "I row {I row}.")
    assert "4711" in visitor.ask("What is your door code?")["content"]
    visitor.ask("Do you row?")
    write(site.notes, {"door.md": hidden})
    eventually(lambda: "4711" not in visitor.get("/wiki/door").text)
    model.script("Hello.")
    recap = visitor.ask("Summarise this conversation")["content"]
    visitor.ask("What was it again?")
    visitor.post(
        f"{visitor.conversation_url}/handoff", json={"email": "a@example.org", "message": "Hi"}
    ).raise_for_status()
    eventually(lambda: len(model.requests) == 2)
    for made in (recap, text_of(model.requests[0]), text_of(model.requests[1])):
        assert mentions(made, "4711", "I row") == ["I row"]


def test_an_emptied_role_file_opens_nothing_again(site):
    write(site.notes, {"refs.md": "---\nroles: friend\n---\nReferees."})
    visitor = site.invited("friend")
    eventually(lambda: visitor.sees("refs"))
    for text in ('deny = ["refs", "cv"]', "", "\ufeff\n"):
        write(site.roles, {"friend.toml": text})
        assert not visitor.sees("refs")
        assert "OKAPI" not in visitor.get("/wiki/cv").text
    assert "friend.toml: the file is empty" in site.log
    write(site.roles, {"friend.toml": ROLES["friend"]})


def test_an_invite_cannot_be_told_to_hide_what_is_public(site):
    assert "other is public" in site.run("invite", "create", "--role", "friend", "--deny", "oth*").stderr
    assert "cv is public" in signed_in(site).post("/admin/invites", data={"role": "friend", "deny": "cv"}).text


@pytest.fixture(scope="module", params=["check", "console"])
def privacy_report(request, site):
    if request.param == "check":
        return site.output_of("check", "--role", "public")
    return signed_in(site).get("/admin/privacy").text


@pytest.mark.parametrize("kind", ["a phone number:", "a password:", "pay:", "a key (AWS"])
def test_each_slip_gets_one_warning(privacy_report, kind):
    assert privacy_report.count(kind) == 1


def test_a_warning_does_not_repeat_a_password(privacy_report):
    assert "hunter22" not in privacy_report


def test_the_report_says_who_reads_a_private_part(privacy_report):
    assert "Only you and recruiter, friend" in privacy_report


def test_a_slip_is_not_hidden(site):
    assert "hunter22" in site.public.get("/wiki/slips").text


def test_the_console_says_why_something_became_visible(site):
    owner = signed_in(site)
    write(site.notes, {"parts.md": "A.\n\n> [!private]\n> B."})
    eventually(lambda: "parts</a> <span>rule 5" in owner.get("/admin/privacy").text.partition("Note by note")[0])
    write(site.notes, {"parts.md": "A.\n\nB."})
    eventually(lambda: "parts</a> <span>it has fewer private parts" in owner.get("/admin/privacy").text)
