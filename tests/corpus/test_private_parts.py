"""Private callouts and sections, unlisted notes, and taking words back."""

import json

import pytest
from harness import ALL, Site, eventually, signed_in, write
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


def test_the_public_view_lacks_all_that_hangs_on_a_private_part(library_of):
    library = library_of({"cv.md": CV, "other.md": "![[cv]] ![[cv#Details]]", "slip.png": "x"}, ROLES)
    public = library.scope(Audience()).collection
    assert "OKAPI" not in repr(public.notes) + page(library, Audience(), "other")
    assert public.files == {}
    assert public.tags == {}
    assert public.incoming(public.notes["other"]) == []
    assert [heading.text for heading in public.notes["cv"].headings] == ["CV", "Hobbies"]


def test_a_role_gets_its_own_parts_with_their_files_and_tags(library_of):
    library = library_of({"cv.md": CV, "other.md": "![[cv]] ![[cv#Details]]", "slip.png": "x"}, ROLES)
    recruiter = library.scope(Audience("recruiter")).collection
    assert list(recruiter.files) == ["slip.png"]
    assert list(recruiter.tags) == ["money"]
    theirs = repr(recruiter.notes) + page(library, Audience("recruiter"), "other")
    assert [word in theirs for word in ("OKAPI", "ZEBRA", "friend")] == [True, False, False]


def test_the_owner_is_told_who_reads_each_part(library_of):
    library = library_of({"cv.md": CV, "other.md": "![[cv]] ![[cv#Details]]", "slip.png": "x"}, ROLES)
    owners = page(library, OWNER)
    assert all(
        label in owners for label in ("Only you and recruiter, friend", ">Only you<", "those under it: only you")
    )


def test_each_label_stands_in_its_own_part(library_of):
    owners = page(library_of({"cv.md": CV}, ROLES), OWNER)
    assert owners.index("Only you and") < owners.index("OKAPI") < owners.index(">Only you<") < owners.index("ZEBRA")


def test_a_view_is_the_note_that_never_had_the_part(library_of):
    plain = "# CV\n\nI build ferries.\n\n## Hobbies\n\nI row.\n"
    one, other = (library_of({"cv.md": text}).scope(Audience()).collection.notes["cv"] for text in (CV, plain))
    assert one == other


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


def test_an_unlisted_note_opens_by_its_address_and_is_nowhere_else(site):
    assert "noindex" in site.public.get("/wiki/jobs/offer").text
    assert site.public.get("/files/heron.png").status_code == 200
    assert 'href="/wiki/jobs/offer"' in site.public.get("/wiki/other").text
    for address in ("/", "/wiki", "/tags", "/search?q=heron", "/api/graph", "/feed.xml", "/sitemap.xml", "/llms.txt"):
        assert "jobs" not in site.public.get(address).text, address
    assert "Linked from" not in site.public.get("/wiki/other").text
    assert site.public.post("/api/tools/corpus_read", json={"path": "jobs/offer"}).status_code == 404
    assert site.public.tool("links", path="other")["outgoing"] == []


def test_an_invite_reads_its_part_until_that_is_taken_back(site, model):
    visitor = site.visitor(site.invite()["token"])
    model.script("My salary is OKAPI {OKAPI}.")
    turn = visitor.events("What is your salary?")[0][2]["turn"]
    assert "OKAPI" in json.dumps(visitor.turns())
    write(site.notes, {"cv.md": CV.replace("Recruiter, ", "").replace("My salary is", "Salary:")})
    eventually(lambda: "OKAPI" not in visitor.get("/wiki/cv").text)
    assert "OKAPI" not in json.dumps(visitor.turns()) + visitor.get(f"{visitor.conversation}/turns/{turn}/events").text
    write(site.notes, {"cv.md": CV})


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
    visitor.post(f"{visitor.conversation}/handoff", json={"email": "a@example.org", "message": "Hi"}).raise_for_status()
    eventually(lambda: len(model.requests) == 2)
    made = [recap, text_of(model.requests[0]), text_of(model.requests[1])]
    assert [("4711" in one, "I row" in one) for one in made] == [(False, True)] * 3


def test_an_emptied_role_file_opens_nothing_again(site):
    write(site.notes, {"refs.md": "---\nroles: friend\n---\nReferees."})
    visitor = site.visitor(site.invite("friend")["token"])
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


def test_check_and_the_console_warn_of_slips_without_hiding_or_repeating_them(site):
    for report in (site.run("check", "--role", "public").stdout, signed_in(site).get("/admin/privacy").text):
        assert [report.count(kind) for kind in ("a phone number:", "a password:", "pay:", "a key (AWS")] == [1] * 4
        assert "hunter22" not in report
        assert "Only you and recruiter, friend" in report
    assert "hunter22" in site.public.get("/wiki/slips").text


def test_the_console_lists_what_became_visible_and_why(site):
    owner = signed_in(site)
    write(site.notes, {"parts.md": "A.\n\n> [!private]\n> B."})
    eventually(lambda: "parts</a> <span>rule 5" in owner.get("/admin/privacy").text.partition("Note by note")[0])
    write(site.notes, {"parts.md": "A.\n\nB."})
    eventually(lambda: "parts</a> <span>it has fewer private parts" in owner.get("/admin/privacy").text)
