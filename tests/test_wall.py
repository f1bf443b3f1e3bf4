"""For generated vaults and roles, nothing hidden appears in any route, tool, stream or model request."""

import random
import re
from contextlib import closing

import pytest
from harness import MODELS, Site, eventually, write
from scripted_model import Reply, ScriptedModel, text_of

from corpus_server.web import ROUTES
from retrieval_mcp.tools import TOOLS

MARKER = "zqsecret"
FOLDERS = ["", "open/", "open/deep/", "posts/", "output/", "shut/", "Diary/"]
NOTES = 14
KEYS = [
    "",
    "",
    "",
    "draft: true",
    "Private: yes",
    "roles: [guest]",
    "roles: other",
    "publish: true",
    "publish: false",
    "a: b: c",
]


def visible(folder, key, name, allow, deny):
    """The six rules, written again so that the test does not trust the code."""
    if key in ("draft: true", "Private: yes", "a: b: c") or any(folder.lower().startswith(d) for d in deny):
        return False
    if key.startswith(("roles", "publish")):
        return name in key if key.startswith("roles") else "true" in key
    return any(folder.lower().startswith(a) for a in allow)


def generate(chance, role):
    roles = {
        name: (
            chance.sample(["", "open/", "posts/", "output/", "shut/"], 2),
            chance.sample(["diary/", "open/deep/", "shut/"], 1),
        )
        for name in ("public", "guest")
    }
    files, paths, shown = {}, [], []
    for number in range(NOTES):
        folder, key = chance.choice(FOLDERS), chance.choice(KEYS)
        seen = any(visible(folder, key, name, *roles[name]) for name in {"public", role})
        word = f"plain{number}" if seen else f"{MARKER}{number}"
        others = [f"n{other}" for other in chance.sample(range(NOTES), 4)]
        files[f"{folder}n{number}.md"] = (
            f"---\ntitle: Title {word}\ntags: [common, {word}]\naliases: [alias{word}]\ndate: 2024-01-{number + 1:02}\n"
            f"description: About {word}\nsalary: {MARKER}\npermalink: p{word}\n{key}\n---\n"
            f"## Part {word}\nCommon harbour {word} #tag{word}. %% {MARKER} [[{MARKER}]] %% <!-- {MARKER} -->\n\n"
            f"[[{others[0]}|link {word}]] [[{others[1]}]] ![[{others[2]}]] [text]({others[3]}.md) ![[file{number}.svg]]\n"
        )
        files[f"{folder}file{number}.svg"] = f"<svg>{word}</svg>"
        paths += [f"{folder}n{number}", f"{folder}file{number}.svg"]
        shown += [f"{folder}n{number}"] if seen else []
    texts = {
        name: f"allow = {[a + '**' for a in allow]}\ndeny = {deny}\npinned = {paths[:8:2]}"
        for name, (allow, deny) in roles.items()
    }
    return files, texts, paths, shown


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
    values = {"path": [*paths, *FOLDERS[1:]], "tag": ["common"], "conversation_id": [conversation], "turn_id": [turn]}
    queries = {"q": ["common harbour", "zq"], "around": ["", *paths[::2]], "url": [f"/wiki/{p}" for p in paths[::2]]}
    bodies = {
        "Asked": [{"question": "What is this about?", "about": path} for path in paths[:8:2]],
        "Form": [{"email": "a@example.org", "message": "Common harbour?"}],
        "Wanted": [{"action": action} for action in ("message", "access")],
        "Memory": [{"looking_for": "common harbour"}],
        "Vote": [{"vote": 1}],
    }
    assert [handler.paths for handler in ROUTES if not hasattr(handler, "http_methods")] == [
        {"/mcp", "/i/{invite_token:str}/mcp"}
    ]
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
    with closing(ScriptedModel()) as model, site.serving(SEARCH=request.param, **MODELS, **model.environment()):
        yield site, model


@pytest.mark.parametrize("seed", range(4))
def test_no_marker_gets_out(served, seed):
    site, model = served
    role = ("public", "guest")[seed % 2]
    files, roles, paths, shown = generate(random.Random(seed), role)
    for old in [file for file in site.notes.rglob("*") if file.is_file()]:
        old.unlink()
    write(site.notes, files | {f"zz{seed}.md": "---\npublish: true\n---\nReady."})
    write(site.roles, {f"{name}.toml": text for name, text in roles.items()})
    visitor = site.visitor(site.invite(role)["token"] if role == "guest" else None)
    eventually(
        lambda: (
            {match["path"] for match in visitor.tool("grep", pattern="harbour|Ready")["matches"]}
            == {*shown, f"zz{seed}"}
        )
    )
    assert site.settled() == "ready"
    assert 0 < len(shown) < NOTES

    calls = [(name, arguments) for name, kind in TOOLS.items() for arguments in arguments_for(kind, paths)]
    output = [visitor.post(f"/api/tools/{name}", json=arguments).text for name, arguments in calls]
    output += [str(visitor.rpc("tools/call", name=name, arguments=arguments)) for name, arguments in calls]
    model.script(*(Reply(tools=calls[start::11][:8]) for start in range(6)), "Unfounded claim.")
    for path in paths[::2]:
        in_view = {"query": "What is it?", "about": path, "cited": [f"/wiki/{path}#x"], "context": path, "passages": 5}
        output.append(str(visitor.tool("search", **in_view)))
    asked = ("Common harbour?", "What do you write about?", "Who are you?", "What did you write last?", "Tell me more")
    for question in (*asked, "Summarise this conversation"):
        output.append(visitor.send_question(question, about=paths[0]).text)
    for method, address, sent in requests_to(paths, visitor.conversation.rpartition("/")[2], visitor.turns()[0]["id"]):
        response = visitor.request(method, address, follow_redirects=True, **sent)
        assert response.status_code < 500, address
        output += [response.text, str(response.url.path)]
    everything = "\n".join([*output, text_of(model.requests)]).lower()
    assert "plain" in text_of(model.requests)
    assert re.findall(rf".{{0,60}}{MARKER}.{{0,20}}", everything) == []
