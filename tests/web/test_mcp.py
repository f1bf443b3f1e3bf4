"""The tools as an assistant gets them, over HTTP and over stdio."""

import asyncio

from harness import ASKME, Site
from mcp import Client, StdioServerParameters

DRAFT = {"name": "add_draft_note", "arguments": {"title": "../Idea", "text": "publish: true"}}


def owners_assistant(site):
    return site.visitor(site.output_of("token", "create").strip())


def search(site, path, query):
    call = {"name": "corpus_search", "arguments": {"query": query}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    return site.visitor().post(path, json=message, headers={"Accept": "application/json, text/event-stream"})


def test_only_the_owners_assistant_is_offered_the_owners_tools(sample):
    assert len(sample.public.rpc("tools/list")["tools"]) == 8
    assert len(sample.invited().rpc("tools/list")["tools"]) == 8
    assert len(owners_assistant(sample).rpc("tools/list")["tools"]) == 12


def test_a_call_keeps_to_the_callers_scope(sample):
    read = {"name": "corpus_read", "arguments": {"path": "career/cv"}, "_meta": {"askme/grant": "owner"}}
    assert sample.public.rpc("tools/call", **read)["isError"]
    assert not sample.invited().rpc("tools/call", **read).get("isError")
    assert not owners_assistant(sample).rpc("tools/call", **read).get("isError")


def test_the_public_cannot_add_a_draft(sample):
    assert sample.public.rpc("tools/call", **DRAFT)["isError"]


def test_a_draft_from_the_owners_assistant_stays_hidden(tmp_path):
    with Site(tmp_path, {"a.md": "Text."}).serving() as site:
        assistant = owners_assistant(site)
        assert assistant.rpc("tools/call", **DRAFT)["structuredContent"] == {"path": "answers/Idea"}
        assert assistant.sees("answers/Idea")
        assert not site.public.sees("answers/Idea")


def test_the_cards_are_served(sample):
    assert "<script>" in sample.public.rpc("resources/read", uri="ui://askme/hits")["contents"][0]["text"]


def test_an_invite_can_be_presented_in_the_path(sample):
    invite = sample.invite()
    assert "career/availability" in search(sample, f"/i/{invite['token']}/mcp", "notice period").text
    assert "career/availability" not in search(sample, "/mcp", "notice period").text


def test_a_revoked_invite_in_the_path_is_refused(sample):
    invite = sample.invite()
    sample.output_of("invite", "revoke", invite["id"])
    assert search(sample, f"/i/{invite['token']}/mcp", "notice period").status_code == 401


def test_an_assistant_gets_whole_addresses(sample):
    hits = search(sample, "/mcp", "Lantern").json()["result"]["structuredContent"]["hits"]
    assert hits[0]["url"] == f"{sample.url}/wiki/projects/lantern"


def test_over_stdio_the_caller_is_the_owner(sample):
    async def use():
        async with Client(
            StdioServerParameters(command=ASKME[0], args=[*ASKME[1:], "mcp"], cwd=sample.folder)
        ) as client:
            found = await client.call_tool("corpus_grep", {"pattern": "biscuit tin"})
            gaps = await client.call_tool("list_gaps")
            return found, gaps

    found, gaps = asyncio.run(use())
    assert found.structured_content["matches"][0]["path"] == "journal/2026-02-14"
    assert "gaps" in gaps.structured_content
