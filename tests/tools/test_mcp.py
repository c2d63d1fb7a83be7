"""MCP, with the official client."""

import asyncio
import os
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support.novel import with_the_novel


@pytest.fixture(params=["stdio", "http"])
def connect(request, codex, campaign):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    campaign.record("The pact", "Marrow serves the drowned king.", visibility="secret", known_to=["Marrow"])

    def run(work, viewer="owner", as_of=""):
        if request.param == "http":
            target = f"{request.getfixturevalue('server').base_url}/c/ashvale/mcp?as={viewer}&as_of={as_of}"
        else:
            arguments = [
                "-m",
                "lorestone",
                "mcp",
                "--codex",
                codex.location,
                "--as",
                viewer,
                "--as-of",
                as_of,
            ]
            target = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

        async def session():
            async with Client(target) as client:
                await work(client)

        asyncio.run(session())

    return run


def test_a_host_reads_and_writes_the_world(connect, campaign):
    async def work(client):
        tools = {each.name: each for each in (await client.list_tools()).tools}
        assert list(tools) == [each.name for each in campaign.memory.tools()]
        assert (
            tools["recall_lore"].annotations.read_only_hint
            and tools["forget_lore"].annotations.destructive_hint
        )

        assert not (
            await client.call_tool("record_lore", {"title": "Tib", "content": "A ragged boy."})
        ).is_error
        found = await client.call_tool("recall_lore", {"queries": ["ragged boy", "The pact"]})
        assert "A ragged boy." in found.content[0].text and "drowned king" in found.content[0].text
        assert (await client.call_tool("forget_lore", {"entry": "Nobody"})).is_error

        resources = {each.name: each.uri for each in (await client.list_resources()).resources}
        assert sorted(resources) == ["Old Marrow", "The pact", "Tib"]
        assert "Keeps the ferry." in (await client.read_resource(resources["Old Marrow"])).contents[0].text

        assert [each.name for each in (await client.list_prompts()).prompts] == [
            "continue_story",
            "record_notes",
        ]
        prompt = await client.get_prompt("continue_story", {"scene": "We hail Marrow."})
        assert "Keeps the ferry." in prompt.messages[0].content.text

    connect(work)
    assert campaign.entries()[-1].title == "Tib"


def test_a_player_only_reads_and_sees_no_secret(connect):
    async def work(client):
        assert [each.name for each in (await client.list_tools()).tools] == [
            "recall_lore",
            "list_lore",
            "browse_lore",
        ]
        assert [each.name for each in (await client.list_resources()).resources] == ["Old Marrow"]
        prompt = await client.get_prompt("continue_story", {"scene": "Marrow and the pact."})
        assert "drowned" not in prompt.messages[0].content.text
        with pytest.raises(MCPError, match="no entry titled"):
            await client.read_resource("lorestone://entries/The%20pact")
        with pytest.raises(MCPError, match="no tool record_lore"):
            await client.call_tool("record_lore", {"title": "X", "content": "Y"})

    connect(work, "player")


def test_a_campaign_that_isnt_there_is_named(server):
    answer = server.post("/c/nowhere/mcp", json={})
    assert answer.status_code == 404 and "no campaign named nowhere" in answer.text


def test_a_host_may_look_back_from_its_chapter_and_never_ahead(connect, campaign, tmp_path):
    with_the_novel(campaign, tmp_path)

    async def work(client):
        async def found(**more):
            return (
                (await client.call_tool("recall_lore", {"queries": ["goose", "weir"], **more}))
                .content[0]
                .text
            )

        assert "as_of" in (await client.list_tools()).tools[0].input_schema["properties"]
        answers = [await found(), await found(as_of="Chapter 2"), await found(as_of="Chapter 8")]
        assert [("wins a goose" in each, "below the weir" in each) for each in answers] == [
            (True, False),
            (False, False),
            (True, False),
        ]

    connect(work, as_of="5")
