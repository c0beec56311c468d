"""A client on a websocket, and what it does when its connection drops."""

import asyncio
import subprocess

import pytest

from threadle import Client, ConnectionClosed

pytestmark = pytest.mark.anyio

APPROVAL = "item/commandExecution/requestApproval"


@pytest.fixture
async def remote(cable):
    async with asyncio.timeout(60), Client(url=cable.url, token="sesame\n") as remote:
        yield remote


async def start(client):
    return (await client.thread_start())["thread"]["id"]


async def say(client, thread_id, text):
    await client.turn_record(threadId=thread_id, items=[{"type": "agentMessage", "text": text}])


async def until(events, method, **params):
    """The events up to the first with this method and these params."""
    heard = []
    async for event in events:
        heard.append(event)
        if event.method == method and params.items() <= event.params.items():
            return heard
    raise AssertionError(f"the client ended before {method}")


async def test_a_wrong_token_ends_the_client_and_is_named(url):
    async with Client(url=url, token="wrong") as client:
        with pytest.raises(ConnectionClosed, match=r"401.*check the token"):
            await client.thread_list()
        assert client.closed


@pytest.mark.parametrize(
    "options",
    [{"token": "t"}, {"url": "http://127.0.0.1:1"}, {"url": "ws://127.0.0.1:1", "cwd": "/"}],
)
def test_options_that_do_not_go_together_are_refused(options):
    with pytest.raises(ValueError, match="url"):
        Client(**options)


async def test_a_call_gives_up_on_a_server_that_stays_away_but_the_client_does_not(cable):
    cable.cut()
    async with Client(url=cable.url, token="sesame", reconnect_timeout=0.2) as client:
        with pytest.raises(ConnectionClosed, match="cannot connect to ws://"):
            await client.thread_list()
        cable.mend()
        while client.state != "open":
            await asyncio.sleep(0.01)
        with client.events() as events:
            cable.cut()
            await until(events, "client/state", state="reconnecting")
            with pytest.raises(ConnectionClosed, match="cannot connect to ws://"):
                await client.thread_list()
            cable.mend()
            await until(events, "client/state", state="open")
        assert (await client.thread_list())["data"] == []


async def test_missed_changes_come_once_and_in_order(client, remote, cable):
    thread_id, doomed = await start(remote), await start(remote)
    with remote.events(thread_id) as events, remote.events() as everything:
        await say(client, thread_id, "before")
        heard = await until(events, "turn/completed")
        cable.cut()
        await until(everything, "client/state", state="reconnecting")
        await say(client, thread_id, "meanwhile")
        await client.thread_name_set(threadId=thread_id, name="Renamed")
        await client.thread_delete(threadId=doomed)
        waiting = asyncio.create_task(say(remote, thread_id, "after"))
        cable.mend()
        await waiting
        heard += await until(events, "turn/completed", seq=10)
        await until(everything, "client/resync", threadId=doomed)

    assert [event.params["seq"] for event in heard if event.params.get("seq")] == [*range(1, 11)]
    said = [event.params["item"]["text"] for event in heard if event.method == "item/completed"]
    assert said == ["before", "meanwhile", "after"]


async def test_deltas_still_add_up_and_an_approval_is_asked_again(client, remote, cable):
    pieces, asked = asyncio.Queue(), asyncio.Queue()

    async def stream():
        while piece := await pieces.get():
            yield piece

    async def run(turn):
        await turn.say(stream())
        await turn.ask(APPROVAL, itemId="c", command="ls")

    async def approve(_):
        asked.put_nowait(answer := asyncio.Future())
        return await answer

    await client.attach_agent(run, name="streamer")
    remote.handle(APPROVAL, approve)
    thread_id = await start(remote)
    await client.thread_resume(threadId=thread_id)
    turn = await remote.start_turn(thread_id, "hi")
    pieces.put_nowait("one ")
    heard = await until(turn, "item/agentMessage/delta")
    cable.cut()
    pieces.put_nowait("two ")
    cable.mend()
    heard += await until(turn, "item/agentMessage/delta")
    for piece in ("three", None):
        pieces.put_nowait(piece)

    first = await asked.get()
    cable.cut()
    cable.mend()
    (await asked.get()).set_result({"decision": "accept"})
    heard += [event async for event in turn]
    assert first.cancelled()
    assert "".join(event.params.get("delta", "") for event in heard) == "one two three"
    assert (await turn.result())["text"] == "one two three"


async def test_a_message_whose_reply_was_lost_is_stored_once(client, remote, cable):
    async def run(turn):
        await turn.say("Heard.")
        cable.cut()
        cable.mend()

    await client.attach_agent(run, name="echo")
    thread_id = await start(remote)
    cable.deaf = True
    assert (await (await remote.start_turn(thread_id, "hi")).result())["text"] == "Heard."
    assert (await client.thread_read(threadId=thread_id))["thread"]["turnCount"] == 1


async def test_a_client_on_stdio_and_its_agent_outlive_the_daemon():
    async with asyncio.timeout(60), Client(reconnect=True) as client:
        await client.attach_agent(lambda turn: turn.say("Still here."), name="echo")
        thread_id = await start(client)
        with client.events() as events:
            subprocess.run(["threadle", "daemon", "stop"], check=True, capture_output=True)
            await until(events, "client/state", state="open")
        assert (await (await client.start_turn(thread_id, "hi")).result())["text"] == "Still here."


async def test_closing_waits_for_the_calls_that_were_made(client, url):
    thread_id = await start(client)
    async with Client(url=url, token="sesame") as remote:
        writes = [asyncio.create_task(say(remote, thread_id, str(n))) for n in range(5)]
        await asyncio.sleep(0)
    await asyncio.gather(*writes)
    assert (await client.thread_read(threadId=thread_id))["thread"]["turnCount"] == 5
    with pytest.raises(ConnectionClosed, match="is closed"):
        await remote.thread_list()
