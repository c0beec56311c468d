import asyncio
import subprocess

import pytest

from threadle import Client, ConnectionClosed, ThreadleError

pytestmark = pytest.mark.anyio


async def start(client):
    return (await client.thread_start())["thread"]["id"]


async def next_event(events, method):
    async with asyncio.timeout(30):
        async for event in events:
            if event.method == method:
                return event
    raise AssertionError(f"the connection ended before {method}")


async def test_what_goes_in_comes_out(client):
    thread_id = await start(client)
    item = {"type": "custom", "id": "a", "kind": "state", "data": [2**80, "\0é\u2028" * 100_000]}
    await client.turn_record(threadId=thread_id, items=[item])
    assert (await client.item_read(threadId=thread_id, itemId="a"))["item"] == item


async def test_concurrent_writes_take_effect_in_the_order_made(client):
    thread_id = await start(client)
    texts = [str(n) for n in range(20)]
    await asyncio.gather(
        *(
            client.turn_record(threadId=thread_id, items=[{"type": "agentMessage", "text": text}])
            for text in texts
        )
    )
    page = await client.thread_items_list(threadId=thread_id)
    assert [entry["item"]["text"] for entry in page["data"]] == texts


async def test_a_refusal_has_a_kind(client):
    thread_id = await start(client)
    with pytest.raises(ThreadleError) as refusal:
        await client.thread_name_set(threadId=thread_id, name="late", expectedSeq=99)
    assert (refusal.value.kind, refusal.value.code) == ("conflict", -32600)


async def test_an_attached_agent_streams_its_answer_to_an_editor(client):
    async with Client() as agent:
        with agent.events() as work, client.events() as heard:
            await agent.agent_attach(name="echo")
            thread_id = await start(client)
            await client.turn_start(threadId=thread_id, input=[{"type": "text", "text": "hi"}])

            run = await next_event(work, "turn/run")
            agent.respond(run, {})
            turn = {"threadId": thread_id, "turnId": run.params["turnId"]}
            item = {"type": "agentMessage", "id": "a", "text": ""}
            agent.notify("item/started", {**turn, "item": item})
            agent.notify("item/agentMessage/delta", {**turn, "itemId": "a", "delta": "ho"})
            await agent.item_append(**turn, items=[{**item, "text": "ho"}])
            await agent.turn_close(**turn)

            assert (await next_event(heard, "item/agentMessage/delta")).params["delta"] == "ho"
            ended = await next_event(heard, "turn/completed")
            assert ended.params["turn"]["status"] == "completed"


async def test_a_guard_stops_its_own_fork(client):
    thread_id = await start(client)
    with client.events() as events:
        await client.thread_guard(threadId=thread_id, timeoutMs=60_000)
        fork = asyncio.create_task(client.thread_fork(threadId=thread_id))
        question = await next_event(events, "thread/changing")
        client.respond(question, {"allow": False, "reason": "not now"})
    with pytest.raises(ThreadleError, match="not now") as refusal:
        await fork
    assert (question.params["operation"], refusal.value.kind) == ("fork", "vetoed")


async def test_calls_fail_and_events_end_when_the_server_goes(client):
    await start(client)
    with client.events() as events:
        subprocess.run(["threadle", "daemon", "stop"], check=True, capture_output=True)
        async with asyncio.timeout(30):
            async for _ in events:
                pass
    with pytest.raises(ConnectionClosed):
        await client.thread_list()


def test_one_client_serves_several_event_loops(client):
    thread_id = asyncio.run(start(client))
    assert asyncio.run(client.thread_read(threadId=thread_id))["thread"]["id"] == thread_id
