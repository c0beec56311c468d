"""`ThreadleSession` under the SDK's own `Runner`."""

import json

import pytest
from agents import Agent, Runner, SQLiteSession, function_tool

from threadle.agents import ThreadleSession

pytestmark = pytest.mark.anyio


@function_tool
def weather(city: str) -> str:
    return f"Sleet in {city}"


@function_tool(needs_approval=True)
def book(city: str) -> str:
    return f"Booked {city}"


@pytest.fixture
def agent(model):
    return Agent(name="guide", model=model.sdk_model(), tools=[weather, book])


@pytest.fixture
def session(client):
    return ThreadleSession("trip", client=client)


@pytest.fixture
def ask(agent, model):
    """Runs one plain turn, and returns what the model was sent, as JSON text."""

    async def ask(session, question, answer="Noted."):
        model.will_say(answer)
        assert (await Runner.run(agent, question, session=session)).final_output == answer
        return json.dumps(model.inputs[-1])

    return ask


async def test_the_model_is_sent_what_the_sdks_own_session_would_send(agent, model, session):
    model.will_call("weather", {"city": "Oslo"}, {"city": "Bergen"})
    model.will_say("Sleet in both.")
    model.will_say("Take a coat.")
    model.outputs *= 2
    for each in (session, SQLiteSession("trip")):
        await Runner.run(agent, "Weather?", session=each)
        await Runner.run(agent, "What should I wear?", session=each)

    assert model.inputs[:3] == model.inputs[3:]
    assert "Sleet in Bergen" in json.dumps(model.inputs[2])
    read = await session.client.thread_read(threadId=await session.thread_id(), includeTurns=True)
    assert [[item["type"] for item in turn["items"]] for turn in read["thread"]["turns"]] == [
        ["userMessage", "reasoning", "dynamicToolCall", "dynamicToolCall", "agentMessage"],
        ["userMessage", "agentMessage"],
    ]


async def test_a_session_needs_only_its_name_to_be_found_again(ask, session):
    await ask(session, "I live in Oslo.")
    assert "I live in Oslo." in await ask(ThreadleSession("trip"), "Where do I live?")
    assert "Oslo" not in await ask(ThreadleSession("other"), "Where do I live?")


async def test_a_call_waits_for_its_approval(agent, model, session):
    model.will_call("book", {"city": "Oslo"})
    model.will_say("Done.")
    paused = await Runner.run(agent, "Book Oslo.", session=session)
    assert (await session.get_items(1))[0]["type"] == "function_call"

    state = paused.to_state()
    state.approve(paused.interruptions[0])
    await Runner.run(agent, state, session=session)
    assert [item["output"] for item in await session.get_items() if "output" in item] == [
        "Booked Oslo"
    ]


async def test_items_are_popped_one_at_a_time(agent, model, session):
    model.will_call("weather", {"city": "Oslo"}, {"city": "Bergen"})
    model.will_say("Sleet in both.")
    await Runner.run(agent, "Weather?", session=session)
    items = await session.get_items()
    assert await session.get_items(2) == items[-2:]

    # The answer, both results and the second call.
    for _ in range(4):
        assert await session.pop_item() == items.pop()
        assert await session.get_items() == items
    while await session.pop_item():
        pass
    assert await session.get_items() == []


async def test_a_fork_goes_its_own_way_and_outlives_its_source(ask, session):
    await ask(session, "I live in Oslo.")
    fork = await session.fork("trip-b")
    await ask(session, "I like trains.")
    await session.clear_session()

    sent = await ask(fork, "I like boats.")
    assert "Oslo" in sent and "trains" not in sent
    assert await session.get_items() == []


async def test_what_compaction_drops_can_still_be_found(ask, client):
    session = ThreadleSession("long", client=client, compaction={"contextWindow": 3000})
    for day in range(12):
        sent = await ask(session, f"Day {day}?", "It rained all day. " * 100 + f"Code zq{day}x.")

    assert sent.count("It rained all day.") < 600
    assert "Day 0?" in sent and "zq10x" in sent
    (hit,) = await session.search("zq3x")
    assert "zq3x" in hit["snippet"] and not hit["inContext"]

    done = await session.compact(target_tokens=1000)
    assert done["tokensAfter"] <= 1000 < done["tokensBefore"]
