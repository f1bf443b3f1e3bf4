"""Asking a site for everything that it has: each tool, each route, and questions of each kind."""

import re
from dataclasses import dataclass, field
from itertools import product

from generated_vault import FOLDERS, NOTE_COUNT
from harness import eventually
from scripted_model import Reply, text_of

from corpus_server.web import ROUTES
from retrieval_mcp.tools import TOOLS

QUESTIONS = [
    "Common harbour?",
    "What do you write about?",
    "Who are you?",
    "What did you write last?",
    "Tell me more",
    "What was your first job?",
    "Where did you work in 2005?",
    "Summarise this conversation",
]
METHODS = ["GET", "PUT", "POST", "DELETE"]  # what ends the conversation goes last


@dataclass
class Crawl:
    """All that a visitor and their model were given, by what was asked."""

    steady: dict = field(default_factory=dict)  # must be the same each time
    changing: dict = field(default_factory=dict)  # has ids or times in it


def crawl(visitor, model, vault):
    """Ask for everything as this visitor."""
    given = Crawl()
    calls = tool_calls(vault)
    for name, arguments in calls:
        given.steady[f"{name} {arguments}"] = visitor.post(f"/api/tools/{name}", json=arguments).text
    for name, arguments in calls[::3]:
        given.steady[f"mcp {name} {arguments}"] = str(visitor.rpc("tools/call", name=name, arguments=arguments))

    rounds_of_tools = [Reply(tools=[call]) for call in calls[:6]]
    model.script(*rounds_of_tools, "Common harbour [1]. Unfounded claim [2]. Odd.")
    visitor.begin()
    for question in QUESTIONS:
        _acknowledgment, *events = visitor.events(question, about=vault.note_paths[0])
        given.steady[question] = str([event for event in events if "proposal" not in str(event)])
    given.steady["the model"] = text_of([model.requests, model.appeals])

    eventually(lambda: "data-pending" not in visitor.get("/wiki/p0").text, 60)
    for method, address, sent in requests_to_every_route(visitor, vault):
        response = visitor.request(method, address, follow_redirects=True, **sent)
        assert response.status_code < 500, address
        is_steady = method == "GET" and not re.search("conversations|invite|requests", address)
        kept_in = given.steady if is_steady else given.changing
        text = re.sub(r"\d+ questions left", "", response.text)
        kept_in[f"{method} {address} {sent}"] = f"{response.url.path} {text}"
    eventually(lambda: "wants" in text_of(model.requests))  # the request for a summary of the message
    given.changing["the model"] = text_of([model.requests, model.appeals])
    return given


def tool_calls(vault):
    """Return calls of every tool. Values go by the name of its first field, so a new tool is covered or fails here."""
    values = {
        "query": ["common harbour", "zqsecre", "title alias link", "port dock"],
        "pattern": [".", "(?i)ZQ"],
        "path": [*vault.note_paths, *FOLDERS],
        "under": FOLDERS,
        "name": [f"n{number}" for number in range(NOTE_COUNT)],
        "paths": [vault.note_paths],
    }
    calls = []
    for name, kind in TOOLS.items():
        first_field = kind.__struct_fields__[0]
        for value in values[first_field]:
            calls.append((name, {first_field: value, "limit": 50, "passages": 20}))
    for path in vault.note_paths:
        on_a_page = {
            "query": "What is it?",
            "about": path,
            "cited": [f"/wiki/{path}#x"],
            "context": path,
            "passages": 5,
        }
        calls.append(("corpus_search", on_a_page))
    return calls


def requests_to_every_route(visitor, vault):
    """Yield the method, address and options of a request to each route, with each value that could name a note."""
    mounted = [handler for handler in ROUTES if not hasattr(handler, "http_methods")]
    assert [handler.paths for handler in mounted] == [{"/mcp"}]
    values = {
        "path": paths_to_try(vault),
        "tag": ["common"],
        "conversation_id": [visitor.conversation_url.rpartition("/")[2]],
        "turn_id": [visitor.turns()[0]["id"]],
    }
    handlers = [handler for handler in ROUTES if handler not in mounted]
    for handler in handlers:
        assert handler.http_methods <= {*METHODS, "HEAD"}
    for method, handler in product(METHODS, handlers):
        if method in handler.http_methods:
            for template in handler.paths:
                for address, options in product(addresses_for(template, values), options_for(handler, vault)):
                    yield method, address, options


def paths_to_try(vault):
    paths = [*vault.note_paths, *vault.picture_paths, *FOLDERS[1:], "their-page", "answers/theirs"]
    for number in range(5):
        paths += [f"h/file{number}.svg", f"part{number}.svg", f"open/part{number}.svg"]
    return paths


def addresses_for(template, values):
    """Return the route's path with each mix of values for its parameters."""
    names = re.findall(r"\{(\w+):\w+\}", template)
    with_gaps = re.sub(r"\{\w+:\w+\}", "{}", template)
    return [with_gaps.format(*mix) for mix in product(*(values.get(name, ["x"]) for name in names))]


def options_for(handler, vault):
    """Return the queries and bodies to send to a route. A new kind of body fails here."""
    queries = {
        "q": ["common harbour", "zq"],
        "around": ["", *vault.note_paths],
        "url": [f"/wiki/{path}" for path in vault.note_paths],
    }
    bodies = {
        "Asked": [{"question": "What is this about?", "about": path} for path in vault.note_paths[:4]],
        "Form": [{"email": "a@example.org", "message": "Common harbour?"}],
        "Wanted": [{"action": "message"}, {"action": "access"}],
        "Memory": [{"looking_for": "common harbour"}],
        "Vote": [{"vote": 1}],
    }
    options = []
    for name, kind in handler.fn.__annotations__.items():
        if name == "data":
            options += [{"json": body} for body in bodies[kind.__name__]]
        else:
            options += [{"params": {name: value}} for value in queries.get(name, [])]
    return options or [{}]
