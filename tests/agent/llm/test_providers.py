"""Whole turns with providers whose limits or ways differ. `test_adapters.py` has the protocols themselves."""

import asyncio

import pytest
from harness import Site
from scripted_model import Reply, messages_of, passages, text_of

from corpus_server.agent.turn import Request, Trace, ignore_events
from corpus_server.settings import Settings
from corpus_server.site import open_site

NOTES = {
    "boat.md": "I restore a wooden rowing boat.",
    "cat.md": "My cat is called Fathom.",
    **{f"log/{n}.md": f"Ledger {n}. " + "The ledger has a row for each sailing. " * 17 for n in range(30)},
}
BOAT = "I restore a wooden rowing boat {rowing}."
ROUND = Reply(tools=[("corpus_read", {"path": "boat"}), ("corpus_read", {"path": "cat"})])


@pytest.fixture
def ask(tmp_path, model):
    """A function that puts questions to one site in this process, and returns the answers."""
    site = Site(tmp_path, NOTES)

    async def answers(questions, **settings):
        places = {"notes": str(site.notes), "roles": str(site.roles), "data": str(site.data)}
        usual = {"provider": "openai", "model": "scripted", "api_key": "scripted-key", "base_url": model.url}
        async with open_site(Settings(**places, search="sqlite", local_models=False, **usual | settings)) as opened:
            return [await opened.agent.answer(Request(question), ignore_events, Trace()) for question in questions]

    return lambda *questions, **settings: asyncio.run(answers(questions, **settings))


@pytest.mark.parametrize("settings", [{}, {"openai_api": "responses"}])
def test_a_whole_turn_with_tools_works_over_each_of_openais_protocols(ask, model, settings):
    model.script(ROUND, f"{BOAT} My cat is called Fathom {{Fathom}}.")
    (answer,) = ask("Any hobbies?", **settings)
    assert answer.content == "I restore a wooden rowing boat [1]. My cat is called Fathom [2]."


def test_a_model_that_has_no_tools_is_not_told_to_use_them(ask, model):
    model.script(BOAT, like="ollama")
    assert [answer.mode for answer in ask("Which boat?", "A boat?")] == ["model", "model"]
    assert "use the tools" not in text_of(model.requests[1])


def test_thinking_with_no_opening_tag_is_no_part_of_the_answer(ask, model):
    model.script(f"Let me look. A NASA boat.</think>{BOAT}")
    assert ask("Which boat?")[0].content == "I restore a wooden rowing boat [1]."


def test_the_owners_limit_is_sent(ask, model):
    model.script(BOAT)
    ask("Which boat?", max_output_tokens=3000)
    assert model.requests[0]["max_tokens"] == 3000


def test_a_reply_that_reaches_its_limit_keeps_its_whole_sentences(ask, model):
    model.script(Reply(f"{BOAT} I restore a wooden boat {{rowing}}, but", stop="max_tokens"))
    (answer,) = ask("Which boat?")
    assert answer.content == "I restore a wooden rowing boat [1]."
    assert answer.cut_short
    assert len(model.requests) == 1


def test_near_the_days_cap_the_limit_shrinks_before_answers_are_quoted(ask, model):
    model.script(BOAT)
    assert ask("Which boat?", daily_tokens=8000)[0].mode == "model"
    assert 1200 <= model.requests[0]["max_tokens"] < 4096


def test_the_evidence_is_fitted_to_a_small_context(ask, model):
    model.script("My notes don't say.", like="small")
    (answer,) = ask("What is in the ledger?", context_tokens=4096)
    messages = messages_of(model.requests[0])
    assert answer.mode == "model"
    assert model.refusals == []
    assert len(passages(messages)) in range(3, 10)
    assert messages[-1]["content"].endswith("<question>What is in the ledger?</question>")


def test_a_question_too_long_for_the_context_is_not_sent(ask, model):
    model.script("My notes don't say.", like="small")
    (answer,) = ask("What is in the ledger? " * 500, context_tokens=4096)
    assert answer.fallback == "provider"
    assert model.refusals == []


def test_tool_results_that_would_overflow_end_the_rounds(ask, model):
    model.script(Reply(tools=[("corpus_read", {"path": f"log/{n}"}) for n in range(20, 28)]), "My notes don't say.")
    ask("What is in the ledger?", context_tokens=8000)
    assert ["tools" in request for request in model.requests] == [True, False]
    assert len(text_of(model.requests[1])) < 3 * 6000


def test_doctor_shows_a_real_turn_on_notes_of_its_own(tmp_path, model):
    model.script(Reply(tools=[("corpus_read", {"path": "b"})]), "I only ever took apples across {apples}.")
    report = Site(tmp_path, NOTES).run("doctor", **model.environment()).stdout
    assert "2 rounds with 1 tool call" in report
    assert "passed 1 of 1 sentence" in report
    assert "took apples across [1]" in report
    assert "Fathom" not in text_of(model.requests)


def test_doctor_says_when_the_models_answer_fails_the_check(tmp_path, model):
    model.script("I carried gold.")
    report = Site(tmp_path, NOTES).run("doctor", **model.environment()).stdout
    assert "MEND  provider: the model's answer failed the check" in report


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_socks_proxy_in_the_environment_stops_no_start(tmp_path, model, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{model.server_port}")
    model.script(BOAT)
    assert Site(tmp_path, NOTES).json("ask", "Which boat?", **model.environment())["mode"] == "model"
