"""`ThreadleSession` under the SDK's own `Runner`."""

import json
import random

import pytest
from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIResponsesCompactionSession,
    Runner,
    SQLiteSession,
    function_tool,
)

from threadle import ThreadleError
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


async def spent(session):
    (total,) = (await session.client.usage_read(threadId=await session.thread_id()))["data"]
    return total["usage"]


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
    assert (await spent(session))["totalTokens"] == 2 * 110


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


async def test_each_model_call_is_counted_once(agent, model, session, ask):
    model.will_call("weather", {"city": "Oslo"})
    await ask(session, "Weather?")
    await ask(session, "Thanks.")
    usage = await spent(session)
    names = ["inputTokens", "cachedInputTokens", "outputTokens", "reasoningOutputTokens"]
    assert [usage[name] for name in names] == [300, 180, 30, 12]


async def test_a_chat_completions_model_gets_its_history(model, session):
    agent = Agent("guide", model=OpenAIChatCompletionsModel("m", model.openai()), tools=[weather])
    for _ in range(2):
        model.will_call("weather", {"city": "Oslo"}, {"city": "Bergen"})
        model.will_say("Sleet.")
    model.outputs *= 2
    for each in (session, SQLiteSession("trip")):
        for question in ("Weather?", "And now?"):
            await Runner.run(agent, question, session=each)
    assert model.inputs[:4] == model.inputs[4:]
    assert json.dumps(model.inputs[3]).count("Sleet in Bergen") == 2


async def test_settings_may_be_a_dict(client):
    session = ThreadleSession("short", client=client, session_settings={"limit": 1})
    items = [{"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}]
    await session.add_items(items)
    assert await session.get_items() == items[1:]


async def test_owners_may_share_a_name(client):
    ada, bob = (ThreadleSession("chat", client=client, owner=name) for name in ("ada", "bob"))
    await ada.add_items([{"role": "user", "content": "Mine"}])
    assert await bob.get_items() == []
    assert len(await ada.get_items()) == 1


async def test_openais_compaction_keeps_the_history_as_a_branch(ask, model, session):
    wrapped = OpenAIResponsesCompactionSession(
        "trip", session, client=model.openai(), compaction_mode="input"
    )
    await ask(wrapped, "I live in Oslo.", "Code zq1x.")
    sealed = {"type": "compaction", "id": "cmp_1", "encrypted_content": "sealed"}
    model.outputs.append([sealed])
    await wrapped.run_compaction({"force": True})

    assert await session.get_items() == [sealed]
    assert "zq1x" not in await ask(wrapped, "Where do I live?")
    (hit,) = (await session.client.item_search(query="zq1x"))["data"]
    await session.client.thread_checkout(threadId=hit["threadId"], itemId=hit["itemId"])
    assert "I live in Oslo." in json.dumps(await session.get_items())


async def test_a_replacement_that_is_refused_leaves_the_history(ask, session):
    await ask(session, "I live in Oslo.")
    before = await session.get_items()
    with pytest.raises(ThreadleError, match="role"):
        await session._atomic_replace_items([{"role": "nobody", "content": ""}])
    assert await session.get_items() == before


def some_item(dice, number):
    call_id = f"call_{dice.randrange(3)}"
    part = {"type": "output_text", "text": dice.choice(["Yes", ""]), "annotations": []}
    message_id = dice.choice(["__fake_id__", f"msg_{number:016}"])
    return dice.choice(
        [
            {"role": "user", "content": dice.choice(["Go", "Stop"])},
            {"role": "system", "content": "Be brief"},
            {"type": "reasoning", "id": f"rs_{number}", "summary": []},
            {"type": "message", "id": message_id, "role": "assistant", "content": [part]},
            {"type": "function_call", "call_id": call_id, "name": "f", "arguments": '{"cut'},
            {"type": "function_call_output", "call_id": call_id, "output": dice.choice(["1", ""])},
            {"type": "shell_call", "call_id": call_id, "action": {"commands": ["ls"]}},
            {"type": "shell_call_output", "call_id": call_id, "output": []},
        ]
    )


@pytest.mark.parametrize("seed", range(6))
async def test_any_sequence_of_calls_matches_the_sdks_own_session(session, seed):
    dice, reference = random.Random(seed), SQLiteSession("trip")
    for step in range(50):
        items = [some_item(dice, step * 10 + n) for n in range(dice.randrange(4))]
        method, *args = dice.choices(
            [
                ("add_items", items),
                ("pop_item",),
                ("get_items", dice.randrange(4)),
                ("clear_session",),
            ],
            weights=[10, 8, 2, 1],
        )[0]
        assert await getattr(session, method)(*args) == await getattr(reference, method)(*args)
        assert await session.get_items() == await reference.get_items(), (step, method)
