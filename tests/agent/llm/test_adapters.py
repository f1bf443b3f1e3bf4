"""What each protocol's adapter sends and understands, through its real SDK."""

import asyncio
import threading
from contextlib import aclosing

import pytest
from scripted_model import Reply, messages_of, system_of, text_of

from corpus_server.agent.llm.model_tools import AskVisitor, ModelSearch
from corpus_server.agent.llm.providers import open_model
from corpus_server.agent.llm.providers.base import Message, Prompt, ToolCall, ToolResult
from corpus_server.agent.llm.providers.failures import CutShortError, ModelError
from corpus_server.agent.turn import Usage
from corpus_server.settings import Settings

PROTOCOLS = {
    "messages": {"provider": "anthropic"},
    "chat": {"provider": "openai", "openai_api": "chat"},
    "responses": {"provider": "openai", "openai_api": "responses"},
}
PROMPT = Prompt("Be warm.", (Message("user", "Hi"), Message("assistant", "Hello."), Message("user", "Any boats?")))
TOOLS = {"corpus_search": ModelSearch, "ask_visitor": AskVisitor}
TWO_CALLS = [("corpus_search", {"query": "boat"}), ("corpus_search", {"query": "oar"})]
RESULTS = [ToolResult("call0", "A rowing boat."), ToolResult("call1", "No oars.", failed=True)]
TOKEN_LIMIT = 3000


class Exchange:
    """One session with an adapter, which a test drives a round at a time."""

    def __init__(self, runner, adapter):
        self.usage = Usage()
        self.adapter = adapter
        self.session = adapter.open(PROMPT, TOOLS)
        self._runner = runner

    def reply(self, at_most=None):
        """Return the pieces of text and the calls of the next reply. After `at_most` of them, hang up."""

        async def collect():
            parts = []
            async with aclosing(self.adapter.reply(self.session, TOKEN_LIMIT, self.usage)) as reply:
                async for part in reply:
                    parts.append(part)
                    if len(parts) == at_most:
                        break
            return parts

        return self._runner.run(collect())

    def begin_anew(self):
        self.session = self.adapter.open(PROMPT, TOOLS)


@pytest.fixture
def connect(model):
    """A function from settings to an `Exchange` with the scripted server. The usual protocol is Chat Completions."""
    usual = {"provider": "openai", "model": "scripted", "api_key": "scripted-key", "base_url": model.url}
    adapters = []
    with asyncio.Runner() as runner:

        def exchange_with(**settings):
            adapters.append(open_model(Settings(**usual | settings)))
            return Exchange(runner, adapters[-1])

        yield exchange_with
        for adapter in adapters:
            runner.run(adapter.close())


@pytest.fixture(params=PROTOCOLS)
def exchange(request, connect):
    return connect(effort="high", **PROTOCOLS[request.param])


def test_the_prompt_is_sent_whole(exchange, model):
    model.script()
    exchange.reply()
    (request,) = model.requests
    assert system_of(request) == PROMPT.system
    assert messages_of(request) == [{"role": message.role, "content": message.text} for message in PROMPT.messages]


@pytest.mark.parametrize("value", [str(TOKEN_LIMIT), "high", *TOOLS])
def test_the_limit_the_effort_and_each_tool_are_sent(exchange, model, value):
    model.script()
    exchange.reply()
    assert value in text_of(model.requests[0]).split("\n")


@pytest.mark.parametrize("exchange", ["messages"], indirect=True)
def test_anthropic_is_asked_to_cache_the_system_prompt(exchange, model):
    model.script()
    exchange.reply()
    assert model.requests[0]["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_text_comes_in_its_pieces(exchange, model):
    model.script("I restore a wooden boat.")
    assert exchange.reply() == ["I restore a ", "wooden boat."]


def test_tokens_are_counted(exchange, model):
    model.script()
    exchange.reply()
    assert exchange.usage == Usage(input_tokens=100, output_tokens=20)


def test_parallel_calls_come_after_the_text(exchange, model):
    model.script(Reply("Let me look.", TWO_CALLS))
    assert exchange.reply() == [
        "Let me look.",
        ToolCall("call0", "corpus_search", {"query": "boat"}),
        ToolCall("call1", "corpus_search", {"query": "oar"}),
    ]


def test_results_go_back_as_the_server_wants_them(exchange, model):
    model.script(Reply(tools=TWO_CALLS), "I row.")
    exchange.reply()
    exchange.adapter.add_results(exchange.session, RESULTS)
    assert exchange.reply() == ["I row."]
    assert "A rowing boat." in text_of(model.requests[1])
    assert "No oars." in text_of(model.requests[1])


def test_a_later_round_can_go_without_tools(exchange, model):
    model.script(Reply(tools=TWO_CALLS), "I row.")
    exchange.reply()
    exchange.adapter.add_results(exchange.session, RESULTS)
    exchange.session.tools = []
    assert exchange.reply() == ["I row."]
    assert "tools" not in model.requests[1]


def test_hanging_up_ends_the_request(exchange, model):
    model.script(Reply("I restore a wooden boat.", hold=threading.Event()))
    exchange.reply(at_most=1)
    assert model.abandoned.wait(10)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=401), "401: the key was refused"),
        (Reply(status=429), "429: rate limited"),
        (Reply(status=429, error="insufficient_quota"), "quota or credit is used up"),
        (Reply(status=400, error="Your credit balance is too low"), "quota or credit is used up"),
        (Reply(status=400, error="Bad key scripted-key"), r"Bad key \[secret\]"),
        (Reply(status=529), "overloaded"),
        (Reply("I built", cut=True), "the stream was cut"),
        (Reply(stop="refusal"), "refusal|content_filter"),
    ],
    ids=["refused key", "rate", "quota", "credit", "key repeated", "overloaded", "cut", "refusal"],
)
def test_a_failure_names_its_cause_after_one_try(exchange, model, reply, cause):
    model.script(reply)
    with pytest.raises(ModelError, match=cause):
        exchange.reply()
    assert len(model.requests) == 1


@pytest.mark.parametrize("calls", [[], TWO_CALLS], ids=["in text", "in calls"])
def test_a_reply_that_reaches_its_limit_is_cut_short(exchange, model, calls):
    model.script(Reply("I restore a", calls, stop="max_tokens"))
    with pytest.raises(CutShortError):
        exchange.reply()


@pytest.mark.parametrize("exchange", ["chat", "responses"], indirect=True)
def test_a_call_that_is_not_json_is_a_failure(exchange, model):
    model.script(Reply(tools=[("ask_visitor", '{"question": ]')]))
    with pytest.raises(ModelError, match="malformed"):
        exchange.reply()


@pytest.mark.parametrize(
    ("like", "settings"),
    [
        ("gemini", {}),
        ("deepseek", {}),
        ("azure", {}),
        ("older", {"provider": "anthropic"}),
        ("older", {"openai_api": "responses"}),
    ],
)
def test_a_round_of_parallel_calls_works_as_each_server_wants_it(connect, model, like, settings):
    model.script(Reply(tools=TWO_CALLS), "I row.", like=like)
    exchange = connect(**settings)
    calls = exchange.reply()
    assert [(call.name, call.arguments) for call in calls] == TWO_CALLS
    exchange.adapter.add_results(exchange.session, [ToolResult(call.id, "A boat.") for call in calls])
    assert exchange.reply() == ["I row."]


@pytest.mark.parametrize(("like", "name", "refusals"), [("ollama", "gemma", 2), ("azure", "gpt-5", 3)])
def test_what_a_server_refuses_is_not_sent_again(connect, model, like, name, refusals):
    model.script("I row.", like=like)
    exchange = connect(model=name)
    for _ in range(2):
        exchange.begin_anew()
        assert exchange.reply() == ["I row."]
    assert len(model.refusals) == refusals


def test_a_passing_failure_on_a_tool_call_does_not_end_tools_for_good(connect, model):
    model.script(Reply(status=500, error="error parsing tool call"), "I row.")
    exchange = connect()
    for _ in range(2):
        exchange.begin_anew()
        assert exchange.reply() == ["I row."]
    assert ["tools" in request for request in model.requests] == [True, False, True]


@pytest.mark.parametrize("like", ["foundry", "thinking"])
def test_where_tools_and_effort_cannot_go_together_the_effort_goes(connect, model, like):
    model.script("I row.", like=like)
    assert connect().reply() == ["I row."]
    assert "tools" in model.requests[-1]


def test_anthropic_is_asked_for_its_lowest_effort_in_place_of_none(connect, model):
    model.script()
    connect(provider="anthropic", effort="none").reply()
    assert model.refusals == []
    assert model.requests[0]["output_config"] == {"effort": "low"}


def test_inline_thinking_is_no_part_of_the_text(connect, model):
    model.script("<think>I own a NASA boat [1]. Hm.</think>\n\nI row.")
    assert "".join(connect().reply()) == "I row."


@pytest.mark.parametrize(
    ("address", "protocol"),
    [
        ("", "OpenAIResponses"),
        ("https://eu.api.openai.com/v1", "OpenAIResponses"),
        ("http://127.0.0.1:9/v1", "OpenAIChat"),
    ],
)
def test_openai_itself_gets_the_responses_api(address, protocol):
    opened = open_model(Settings(provider="openai", model="m", api_key="unused", base_url=address))
    assert type(opened).__name__ == protocol


def test_ollamas_default_context_is_assumed_at_its_port():
    opened = open_model(Settings(provider="openai", model="m", base_url="http://127.0.0.1:11434/v1"))
    assert opened.connection.context_tokens == 4096
    assert opened.connection.output_tokens == 1024
