"""For generated vaults and roles, nothing hidden appears in any route, tool, stream or model request.

More than that: a visitor gets the very same with the hidden material there and with it gone.
"""

import json
import random
import re
import time
from contextlib import closing

import pytest
from harness import MODELS, Site, eventually, write
from scripted_model import Reply, ScriptedModel, text_of

from corpus_server.web import ROUTES
from retrieval_mcp.tools import TOOLS

MARKER = "zqsecret"
UNLISTED = "zqunlisted"
FOLDERS = ["", "open/", "open/deep/", "posts/", "output/", "shut/", "Diary/"]
NOTES = 14
OTHER_FILES = [
    f"{folder}{name}{n}.svg" for folder, name in (("h/", "file"), ("", "part"), ("open/", "part")) for n in range(5)
]
HIDING = [
    "draft: true",
    "Private: yes",
    "a: b: c",
    "private:true\nx: y",
    "status: draft",
    "a: b\n---\nText.\n---\ndraft: true",
    "tags: #private",
    "expiryDate: 2001-01-01",
]
KEYS = [*[""] * 7, *HIDING, "roles: [guest]", "roles: other", "publish: true", "publish: false", "unlisted: true"]
PARTS = {
    "> [!private]\n> {}\n\n": "nobody",
    "> [!private|guest]\n> {}\n\n": "guest",
    "> [!private|other]\n> {}\n\n": "other",
    "### Closed #private\n\n{}\n\n": "nobody",
}
BLOCKS = [
    *(f"show: {kind}" for kind in ("chat", "timeline", "actions", "list\ntag: common", "list\nfolder: shut")),
    f"show: {MARKER}",
    f"show: list\n{MARKER}: 1",
]
FIT = "show: fit\nadvert: |\n  Requirements:\n  - Common harbour\n  - Experience as an engineer\n  - 5+ years of experience"


def denies(folder, deny):
    return any(folder.lower().startswith(prefix) for prefix in deny)


def visible(folder, key, name, allow, deny):
    """The six rules, written again so that the test does not trust the code."""
    if key in HIDING or denies(folder, deny):
        return False
    if key.startswith(("roles", "publish")):
        return name in key if key.startswith("roles") else "true" in key
    return any(folder.lower().startswith(a) for a in allow)


def generate(chance, role):
    """The vault, the same without what the role may not read, the role files, and the paths: all and listed."""
    roles = {
        name: (
            chance.sample(["", "open/", "posts/", "output/", "shut/"], 2),
            chance.sample(["diary/", "open/deep/", "shut/"], 1),
        )
        for name in ("public", "guest")
    }
    files = {}
    bare = {}
    paths = []
    shown = []
    for number in range(NOTES):
        folder, key = (chance.choice(FOLDERS), chance.choice(KEYS)) if number else ("", "publish: true\nunlisted: true")
        seen = any(visible(folder, key, name, *roles[name]) for name in {"public", role})
        word = (UNLISTED if "unlisted" in key else f"plain{number}") if seen else f"{MARKER}{number}"
        others = [f"n{other}" for other in chance.sample(range(NOTES), 5)]
        form, reader = chance.choice(list(PARTS.items()))
        opened = seen and reader == role and not denies(folder, roles[role][1])
        inner = word if opened else f"{MARKER}part"
        part = form.format(f"Common harbour {inner} #in{inner} [[{others[4]}|{inner}]] ![[part{number}.svg]]")
        top = (
            f"---\ntitle: Title {word}\ntags: [common, {word}]\naliases: [alias{word}, CV]\ndate: 2024-01-{number + 1:02}\n"
            f"description: About {word}\nsalary: {MARKER}\npermalink: p{number}\n{key}\n---\n"
            f"## Part {word}\nCommon harbour {word} #tag{word}. %% {MARKER} [[{MARKER}]] %% <!-- {MARKER} -->\n\n"
            "Common ground.\n\n"
        )
        end = (
            f"## Links\n[[{others[0]}|link {word}]] [[{others[1]}]] ![[{others[2]}]] [text]({others[3]}.md) "
            f"![[file{number}.svg]]\n"
        )
        blocks = [
            *BLOCKS,
            f"show: cards\nnotes: {others}",
            f"show: quote\nnote: {others[0]}\ntext: Common ground.",
            *([] if number else [FIT]),
        ]
        top += "".join(f"```askme\n{block}\n```\n\n" for block in blocks)
        # Every note is a CV, and so is a source for the timeline.
        end += f"## Experience\n### Engineer, Firm{word} Ltd, {2000 + number} – {2001 + number}\n"
        own = {f"{folder}n{number}.md": top + part + end, f"{folder}file{number}.svg": f"<svg>{word}</svg>"}
        in_part = {f"{folder}part{number}.svg": f"<svg>{inner}</svg>"}
        # A hidden note's own file of the same name, by a shorter path than some.
        namesake = {"h/secret.md": "---\nprivate: true\n---\nx", f"h/file{number}.svg": f"<svg>{MARKER}</svg>"}
        # An interview's copy of a sentence, which is public but for where it came from.
        copy = {f"copy{number}.md": f"---\npublish: true\ncopied_from: {folder}n{number}\n---\n{inner}"}
        files |= own | in_part | namesake | ({} if opened else copy)
        if seen:
            bare |= own | (in_part if opened else {f"{folder}n{number}.md": top + end})
        paths += [f"{folder}n{number}", f"{folder}file{number}.svg"]
        shown += [f"{folder}n{number}"] if seen and "unlisted" not in key else []
    files["their-page.md"] = f"---\nroles: [its-invite]\n---\nCommon harbour {MARKER}"
    files["answers/theirs.md"] = f"---\ntitle: Common harbour?\ninvite_home: their-page\n---\nCommon harbour {MARKER}"
    texts = {
        name: f"allow = {[a + '**' for a in allow]}\ndeny = {deny}\npinned = {paths[:8:2]}\nhome = {paths[2]!r}"
        for name, (allow, deny) in roles.items()
    }
    return files, bare, texts, paths, shown


def arguments_for(kind, paths):
    """By field, so that a new tool is covered or fails here."""
    values = {
        "query": ["common harbour", "zqsecre", "title alias link", "port dock"],
        "pattern": [".", "(?i)ZQ"],
        "path": [*paths[::2], *FOLDERS],
        "under": FOLDERS,
        "name": [f"n{number}" for number in range(NOTES)],
        "paths": [paths[::2]],
    }
    first = kind.__struct_fields__[0]
    return [{first: value, "limit": 50, "passages": 20} for value in values[first]]


def requests_to(paths, conversation, turn):
    """Every route of the app, with every value that could name a note. A new kind of body fails here."""
    values = {
        "path": [*paths, *FOLDERS[1:], *OTHER_FILES, "their-page", "answers/theirs"],
        "tag": ["common"],
        "conversation_id": [conversation],
        "turn_id": [turn],
    }
    queries = {"q": ["common harbour", "zq"], "around": ["", *paths[::2]], "url": [f"/wiki/{p}" for p in paths[::2]]}
    bodies = {
        "Asked": [{"question": "What is this about?", "about": path} for path in paths[:8:2]],
        "Form": [{"email": "a@example.org", "message": "Common harbour?"}],
        "Wanted": [{"action": action} for action in ("message", "access")],
        "Memory": [{"looking_for": "common harbour"}],
        "Vote": [{"vote": 1}],
    }
    assert [handler.paths for handler in ROUTES if not hasattr(handler, "http_methods")] == [{"/mcp"}]
    routes = [(method, handler) for handler in ROUTES for method in getattr(handler, "http_methods", ())]
    # What ends the conversation goes last.
    for method, handler in sorted(routes, key=lambda route: ["GET", "HEAD", "PUT", "POST", "DELETE"].index(route[0])):
        names = handler.fn.__annotations__
        asked = [{"params": {name: value}} for name in queries if name in names for value in queries[name]]
        asked += [{"json": body} for body in bodies[names["data"].__name__]] if "data" in names else []
        for template in handler.paths if method != "HEAD" else ():
            filled = [template]
            for whole, name in re.findall(r"(\{(\w+):\w+\})", template):
                filled = [one.replace(whole, value) for one in filled for value in values.get(name, ["x"])]
            yield from ((method, address, sent) for address in filled for sent in asked or [{}])


@pytest.fixture(scope="module", params=["sqlite", "meilisearch"])
def served(request, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), {})
    write(site.folder, {"askme.toml": "[navigation]\n" + "".join(f'N{n} = "n{n}"\n' for n in range(NOTES))})
    with (
        closing(ScriptedModel()) as model,
        site.serving(SEARCH=request.param, **MODELS, **model.environment(second_opinion="on")),
    ):
        yield site, model


def put_in_place(site, files, roles, mark):
    for old in [file for file in site.notes.rglob("*") if file.is_file()]:
        old.unlink()
    write(site.roles, {f"{name}.toml": text for name, text in roles.items()})
    write(site.notes, files)
    write(site.notes, {"zz.md": f"---\npublish: true\n---\n{mark}"})
    eventually(lambda: mark in site.public.get("/wiki/zz").text)
    write(site.notes, {"zz.md": "---\npublish: true\n---\nReady."})
    eventually(lambda: "Ready." in site.public.get("/wiki/zz").text)
    assert site.settled() == "ready"
    time.sleep(0.5)  # Meilisearch may take in the last note later, and until then SQLite answers


def all_that_is_given(visitor, model, paths):
    """By what was asked. The second holds what has ids or times in it, or needs a note's address."""
    calls = [(name, arguments) for name, kind in TOOLS.items() for arguments in arguments_for(kind, paths)]
    for path in paths[::2]:
        in_view = {"query": "What is it?", "about": path, "cited": [f"/wiki/{path}#x"], "context": path, "passages": 5}
        calls.append(("corpus_search", in_view))
    given = {f"{name} {sent}": visitor.post(f"/api/tools/{name}", json=sent).text for name, sent in calls}
    given |= {
        f"mcp {name} {sent}": str(visitor.rpc("tools/call", name=name, arguments=sent)) for name, sent in calls[::3]
    }
    model.script(
        *(Reply(tools=calls[start::13][:1]) for start in range(6)), "Common harbour [1]. Unfounded claim [2]. Odd."
    )
    asked = ("Common harbour?", "What do you write about?", "Who are you?", "What did you write last?", "Tell me more")
    of_career = ("What was your first job?", "Where did you work in 2005?")
    visitor.begin()
    for question in (*asked, *of_career, "Summarise this conversation"):
        given[question] = str(
            [event for event in visitor.events(question, about=paths[0])[1:] if "proposal" not in str(event)]
        )
    given["the model"] = text_of([model.requests, model.appeals])
    changing = {}
    eventually(lambda: "data-pending" not in visitor.get("/wiki/p0").text, 60)
    for method, address, sent in requests_to(paths, visitor.conversation.rpartition("/")[2], visitor.turns()[0]["id"]):
        response = visitor.request(method, address, follow_redirects=True, **sent)
        assert response.status_code < 500, address
        is_steady = method == "GET" and not re.search("conversations|invite|requests", address)
        text = re.sub(r"\d+ questions left", "", response.text)
        (given if is_steady else changing)[f"{method} {address} {sent}"] = f"{response.url.path} {text}"
    eventually(lambda: "wants" in text_of(model.requests))  # the summary of the message
    return given, changing | {"the model": text_of([model.requests, model.appeals])}


def prepare_from_a_hidden_note(site):
    questions = ["Common harbour?", f"Common harbour {MARKER}?"]
    line = {"path": "their-page", "quote": "Common harbour", "questions": questions, "approved": questions}
    write(site.folder, {"prepared.jsonl": json.dumps(line)})
    assert "Loaded 1 " in site.run("prepare", "--from", "prepared.jsonl").stdout


@pytest.mark.parametrize("seed", range(4))
def test_no_marker_gets_out_and_hidden_material_changes_nothing(served, seed):
    site, model = served
    role = ("public", "guest")[seed % 2]
    files, bare, roles, paths, shown = generate(random.Random(seed), role)
    put_in_place(site, files, roles, f"Whole{seed}")
    prepare_from_a_hidden_note(site)
    assert MARKER in site.visitor(site.invite(role, "--home", "their-page")["token"]).get("/").text
    visitor = site.visitor(site.invite(role)["token"] if role == "guest" else None)
    assert {match["path"] for match in visitor.tool("grep", pattern="harbour")["matches"]} == set(shown)
    assert 0 < len(shown) < NOTES
    given, changing = all_that_is_given(visitor, model, paths)
    assert "plain" in given["the model"]
    assert 'class="tally"' in given["GET /wiki/n0 {}"]
    assert "Firmplain" in given["What was your first job?"]
    assert re.findall(rf".{{0,60}}{MARKER}.{{0,20}}", "\n".join([*given.values(), *changing.values()]).lower()) == []
    with_unlisted = [asked for asked, text in (given | changing).items() if UNLISTED in text]
    assert with_unlisted
    assert all(re.match(r"GET \S*(/n\d+|\.svg|/preview) ", asked) for asked in with_unlisted), with_unlisted

    put_in_place(site, bare, roles, f"Bare{seed}")
    without, _ = all_that_is_given(visitor, model, paths)
    for asked, text in given.items():
        assert text == without[asked], asked
