"""Ways in which hidden things got out, or kept things were lost, each through a real server."""

import html
import re
import resource
import socket
import time

import pytest
from harness import ALL, Site, eventually, signed_in, write
from scripted_model import text_of

from corpus_server.console.writing.new_note import write_note
from corpus_server.errors import AskmeError

PAGE = (
    "---\nroles: [its-invite]\n---\n[[cover.pdf]]\n\n```askme\nshow: quote\nnote: kiln\ntext: I fire a gas kiln.\n```"
)
NOTES = {
    "kiln.md": "I fire a gas kiln. It is old.",
    "boat.md": "I restore a wooden boat.\n\n> [!private]\n> The boat leaks, WALRUS.",
    "diary.md": "---\nprivate: true\n---\nMy divorce cost a ZEBRA.",
    "answers/Kiln.md": "---\npublish: true\ncopied_from: kiln\n---\nI fire a gas kiln.",
    "applications/Acme.md": PAGE,
    "applications/Bolt.md": PAGE.replace("[[cover.pdf]]", "Dear Bolt. [[Bolt/cover.pdf]]"),
    "applications/Acme/cover.pdf": "To Acme",
    "applications/Bolt/cover.pdf": "To Bolt",
}
ROLES = {"public": ALL + '\ndeny = ["applications/*/"]', "recruiter": ALL}


@pytest.fixture
def site(tmp_path, model):
    model.script("My notes don't say.")
    with Site(tmp_path, NOTES, ROLES).serving(**model.environment()) as site:
        yield site


def invited(site, company):
    return site.invited("recruiter", "--label", company, "--home", f"applications/{company}")


def save(owner, file, text, **more):
    stamp = re.search(r'name="stamp" value="(\w+)"', owner.get(f"/admin/edit?file={file}").text)[1]
    return owner.post(f"/admin/edit?file={file}", data={"stamp": stamp, "text": text, **more})


def test_only_a_link_that_is_not_ambiguous_gives_a_file(site):
    acme = invited(site, "Acme")
    assert "/files/" not in acme.get("/").text
    assert "/files/" not in signed_in(site).get("/wiki/applications/Acme").text
    assert acme.get("/files/applications/Bolt/cover.pdf").status_code == 404
    assert invited(site, "Bolt").get("/files/applications/Bolt/cover.pdf").text == "To Bolt"


def test_check_names_an_ambiguous_link(tmp_path):
    report = Site(tmp_path, NOTES, ROLES).output_of("check")
    assert re.search(r"ambiguous links.*\n +applications/Acme.md:4 +cover.pdf may be", report)


def test_who_can_read_a_note_names_the_live_invites(site):
    invited(site, "Acme")
    owner = signed_in(site)
    assert "Only you and the invite Acme can read this" in owner.get("/wiki/applications/Acme").text
    assert "also reads applications/Acme" in owner.get("/admin/privacy?role=recruiter").text


@pytest.mark.parametrize(
    ("file", "text", "asked"),
    [
        ("applications/Acme.md", "Dear Acme.", "to everyone, recruiter and the invite Bolt."),
        ("boat.md", "I restore a wooden boat.\n\nThe boat leaks, WALRUS.", "to everyone"),
        ("kiln.md", "Open.\n\n> [!private]\nOne pasted paragraph.\n\nAnother.", "begins on line 3 ends on line 4"),
    ],
)
def test_a_save_that_may_show_more_asks_first(site, file, text, asked):
    invited(site, "Bolt")
    owner = signed_in(site)
    page = save(owner, file, text).text
    assert asked in page
    assert (site.notes / file).read_text() == NOTES[file]
    question = html.unescape(re.search(r'name="agreed" value="([^"]+)"', page)[1])
    assert save(owner, file, text, agreed=question).status_code == 303
    assert (site.notes / file).read_text() == text


@pytest.mark.parametrize("edited", ["It is old.", "%% I fire a gas kiln. %% It is old."])
def test_a_stored_answer_is_withheld_once_its_quotation_has_gone(site, model, edited):
    model.script("I fire a gas kiln {It is old}.")
    assert site.public.ask("Is your gas kiln old?")["citations"][0]["path"] == "kiln"
    write(site.notes, {"kiln.md": edited})
    eventually(lambda: site.public.turns()[0]["type"] == "withheld")


def rename_the_kiln(site):
    (site.notes / "kiln.md").rename(site.notes / "pottery.md")
    eventually(lambda: site.public.sees("pottery"))


def test_a_rename_withdraws_no_answer_or_quotation(site):
    acme = invited(site, "Acme")
    rename_the_kiln(site)
    assert site.public.sees("answers/Kiln")
    assert "I fire a gas kiln." in acme.get("/").text
    assert "withdrawn" not in signed_in(site).get("/admin").text


def test_the_owner_is_told_what_a_deleted_sentence_withdraws(site):
    invited(site, "Acme")
    rename_the_kiln(site)
    write(site.notes, {"pottery.md": "It is old."})
    eventually(lambda: not site.public.sees("answers/Kiln"))
    overview = signed_in(site).get("/admin").text
    assert re.search("answer is withdrawn from everyone.*is withdrawn from the invite Acme", overview, re.S)


def test_the_owners_chat_quotes_what_no_role_can_read(site):
    answer = signed_in(site).ask("What did my divorce cost?")
    assert answer["fallback"] == "private"
    assert "ZEBRA" in answer["content"]


def test_the_owners_chat_sends_the_provider_only_what_some_role_can_read(site, model):
    owner = signed_in(site)
    owner.ask("What did my divorce cost?")
    assert owner.ask("Do you fire a gas kiln, or restore a wooden one?")["mode"] == "model"
    assert "wooden boat" in text_of(model.requests)
    assert not re.search("ZEBRA|WALRUS|divorce", text_of(model.requests))


def test_a_setting_lets_the_owners_chat_send_everything(tmp_path, model):
    model.script("My notes don't say.")
    with Site(tmp_path, NOTES, ROLES).serving(**model.environment(), SEND_PRIVATE_NOTES="true") as site:
        signed_in(site).ask("What did my divorce cost?")
    assert "ZEBRA" in text_of(model.requests)


def test_no_call_to_this_machine_goes_to_a_proxy(tmp_path, model, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        model.script("My notes don't say.")
        with Site(tmp_path, NOTES, ROLES).serving(**model.environment(), SEARCH="meilisearch") as site:
            assert site.public.ask("Do you restore boats?")["mode"] == "model"
            assert site.public.get("/healthz").json()["search"] == "meilisearch"
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_a_restore_brings_back_nothing_that_a_visitor_deleted(site, tmp_path):
    whole = site.visitor()
    partly = site.visitor()
    whole.ask("OKAPI one?")
    whole.put(f"{whole.conversation_url}/memory", json={"name": "OKAPI"}).raise_for_status()
    partly.ask("OKAPI two?")
    partly.ask("Kept?")
    site.output_of("backup", tmp_path / "backup.db")
    whole.delete("/api/memory").raise_for_status()
    whole.delete(whole.conversation_url).raise_for_status()
    partly.delete(f"{partly.conversation_url}/turns/{partly.turns()[0]['id']}").raise_for_status()
    site.output_of("restore", tmp_path / "backup.db")
    assert [turn["question"] for turn in partly.turns()] == ["Kept?"]
    assert "OKAPI" not in site.output_of("export")
    assert site.sql("SELECT * FROM memories") == []


def test_retention_keeps_what_the_owner_has_not_seen(tmp_path):
    with Site(tmp_path, NOTES, ROLES).serving() as site:
        for message in ("Unread", "Done"):
            visitor = site.visitor().begin()
            visitor.post(f"{visitor.conversation_url}/handoff", json={"email": "a@example.org", "message": message})
    site.sql("UPDATE inbox SET created = ?", time.time() - 400 * 86_400)
    site.sql("UPDATE inbox SET state = 'done' WHERE message = 'Done'")
    with site.serving():
        eventually(lambda: site.sql("SELECT message FROM inbox") == [("Unread",)])


def test_a_note_that_does_not_fit_on_the_disk_leaves_no_file(library_of):
    library = library_of({"a.md": "One."})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(AskmeError, match="Cannot write"):
            write_note(library, "answers", "Pay", "Much. " * 100, ["public"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list((library.notes_folder / "answers").iterdir()) == []


def test_a_form_that_cannot_be_stored_gives_back_what_was_typed(site):
    owner = signed_in(site)
    site.sql("DROP TABLE applications")
    response = owner.post(
        "/admin/applications", data={"company": "Acme", "role": "recruiter", "advert": "Knows Erlang"}
    )
    assert response.status_code == 503
    assert "Knows Erlang" in response.text


def test_a_restore_into_a_new_folder_names_the_invites_that_it_opens(tmp_path):
    old = Site(tmp_path / "old", NOTES, ROLES)
    invite = old.invite("recruiter", "--label", "Acme")
    old.output_of("backup", tmp_path / "backup.db")
    assert invite["id"] not in old.output_of("restore", tmp_path / "backup.db")
    moved = Site(tmp_path / "moved", NOTES, ROLES)
    assert f"{invite['id']}  recruiter  Acme" in moved.output_of("restore", tmp_path / "backup.db")
