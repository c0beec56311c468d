"""Paging, live turns, attached agents and handlers."""

import asyncio

import pytest

from threadle import Client, ThreadleError

pytestmark = pytest.mark.anyio

APPROVAL = "item/commandExecution/requestApproval"


@pytest.fixture
async def agent(home):
    async with asyncio.timeout(60), Client() as agent:
        yield agent


@pytest.fixture
async def thread_id(client):
    return (await client.thread_start())["thread"]["id"]


async def test_paging_gives_every_entry_once(client, thread_id):
    texts = [str(n) for n in range(7)]
    items = [{"type": "agentMessage", "text": text} for text in texts]
    await client.turn_record(threadId=thread_id, items=items)
    entries = client.paginate(client.thread_items_list, threadId=thread_id, limit=3)
    assert [entry["item"]["text"] async for entry in entries] == texts


async def test_a_turn_streams_asks_and_has_a_result(client, agent):
    async def run(turn):
        answer = await turn.ask(APPROVAL, itemId="c", command=turn.text)
        await turn.say(["You said ", answer["decision"]])

    await agent.attach_agent(run, name="asker")
    client.handle(APPROVAL, lambda ask: {"decision": "accept" if ask["command"] == "ls" else "no"})
    # Started elsewhere, so that `start_turn` has to subscribe.
    thread_id = (await agent.thread_start())["thread"]["id"]
    turn = await client.start_turn(thread_id, "ls")

    deltas = [event.params["delta"] async for event in turn if "delta" in event.params]
    result = await turn.result()
    assert deltas == ["You said ", "accept"]
    assert (result["status"], result["text"]) == ("completed", "You said accept")
    assert [item["type"] for item in result["items"]] == ["userMessage", "agentMessage"]


async def test_an_agent_that_raises_fails_its_turn(client, agent, thread_id):
    async def run(turn):
        raise RuntimeError("out of tea")

    await agent.attach_agent(run, name="tired")
    result = await (await client.start_turn(thread_id, "hi")).result()
    assert (result["status"], result["error"]["message"]) == ("failed", "out of tea")
    with pytest.raises(ValueError, match="has a handler already"):
        await agent.attach_agent(run, name="twin")


async def test_an_agent_hears_a_steer_and_is_cancelled_by_an_interrupt(client, agent, thread_id):
    heard = asyncio.Queue()

    async def run(turn):
        turn.on_steer = lambda parts: heard.put_nowait(parts[0]["text"])
        try:
            await asyncio.Future()
        finally:
            heard.put_nowait("cancelled")

    await agent.attach_agent(run, name="slow")
    turn = await client.start_turn(thread_id, "hi")
    await turn.steer("faster")
    assert await heard.get() == "faster"
    await turn.interrupt()
    assert await heard.get() == "cancelled"
    assert (await turn.result())["status"] == "interrupted"


async def test_a_handler_is_cancelled_once_another_client_has_answered(client, agent, thread_id):
    asked, cancelled = asyncio.Event(), asyncio.Event()

    async def dither(_):
        asked.set()
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    async def decide(_):
        await asked.wait()
        return {"decision": "decline"}

    async def run(turn):
        await turn.say((await turn.ask(APPROVAL, itemId="c", command="ls"))["decision"])

    await agent.attach_agent(run, name="asker")
    client.handle(APPROVAL, dither)
    async with Client() as other:
        other.handle(APPROVAL, decide)
        assert (await (await other.start_turn(thread_id, "hi")).result())["text"] == "decline"
    await cancelled.wait()


async def test_a_message_that_is_sent_again_gets_its_first_turn(client, agent, thread_id):
    await agent.attach_agent(lambda turn: turn.say("Once."), name="echo")
    first = await (await client.start_turn(thread_id, "hi", clientUserMessageId="m")).result()
    again = await (await client.start_turn(thread_id, "hi", clientUserMessageId="m")).result()
    assert (again["id"], again["items"]) == (first["id"], first["items"])


async def test_a_turn_with_no_agent_is_refused(client, thread_id):
    with pytest.raises(ThreadleError) as refusal:
        await client.start_turn(thread_id, "Anyone?")
    assert refusal.value.kind == "noAgent"
