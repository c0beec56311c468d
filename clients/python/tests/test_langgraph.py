"""`ThreadleSaver` under LangGraph's conformance suite, and under a real agent."""

import json
import random

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, RemoveMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from threadle.langgraph import ThreadleSaver
from threadle.langgraph._values import Values

pytestmark = pytest.mark.anyio

CONFIG = {"configurable": {"thread_id": "trip"}}


class Model(BaseChatModel):
    """Calls the tool that the user names first, always with one id, and repeats its result."""

    @property
    def _llm_type(self):
        return "stand-in"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *_, **__):
        last = messages[-1]
        tool, _, city = last.text.partition(" ")
        calls = [{"id": "call_0", "name": tool, "args": {"city": city}}] * (last.type == "human")
        used = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        reply = AIMessage(
            "" if calls else f"So: {last.text}",
            tool_calls=calls,
            usage_metadata={**used, "input_token_details": {"cache_read": 60}},
            response_metadata={"model_name": "stand-in"},
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def weather(city: str) -> str:
    """The weather."""
    return f"Sleet in {city}"


def book(city: str) -> str:
    """Books a trip, if the user agrees."""
    return f"Booked {city}: {interrupt('Sure?')}"


def agent_on(saver):
    return create_agent(Model(), tools=[weather, book], checkpointer=saver)


def ask(agent, text, config=CONFIG):
    return agent.invoke({"messages": [{"role": "user", "content": text}]}, config)


async def thread(client, external_id="trip"):
    (found,) = (await client.thread_list(externalId=external_id))["data"]
    return (await client.thread_read(threadId=found["id"], includeTurns=True))["thread"]


async def replies(client):
    return [turn["items"][-1]["text"] for turn in (await thread(client))["turns"]]


async def test_the_conformance_suite_passes(client):
    @checkpointer_test(name="ThreadleSaver")
    async def saver():
        yield ThreadleSaver(client)

    report = await validate(saver)
    assert report.passed_all_base(), report.to_dict()
    assert sum(result.tests_passed for result in report.results.values()) >= 58


async def test_a_conversation_is_a_thread_with_a_title_hits_and_usage(client):
    ask(agent_on(ThreadleSaver(client)), "weather Oslo")
    state = await agent_on(ThreadleSaver()).ainvoke({"messages": ["weather Bergen"]}, CONFIG)
    assert len(state["messages"]) == 8

    read = await thread(client)
    assert read["preview"] == "weather Oslo"
    assert [[item["type"] for item in turn["items"]] for turn in read["turns"]] == [
        ["userMessage", "dynamicToolCall", "agentMessage"]
    ] * 2
    hits = (await client.item_search(query="Bergen"))["data"]
    assert [hit["threadId"] for hit in hits] == [read["id"]] * 3
    (spent,) = (await client.usage_read(groupBy=["model"]))["data"]
    assert spent["key"]["model"] == "stand-in"
    assert (spent["usage"]["totalTokens"], spent["usage"]["cachedInputTokens"]) == (440, 240)


async def test_every_checkpoint_reads_as_in_langgraphs_own_saver(client):
    def history(writer, reader):
        agent = agent_on(writer)
        ask(agent, "weather Oslo")
        assert ask(agent, "book Oslo")["__interrupt__"]
        agent_on(reader).invoke(Command(resume="yes"), CONFIG)
        return [
            (state.next, state.metadata["step"], [it.text for it in state.values["messages"]])
            for state in agent.get_state_history(CONFIG)
        ]

    reference = InMemorySaver()
    assert history(ThreadleSaver(client), ThreadleSaver(client)) == history(reference, reference)
    assert await replies(client) == ["So: Sleet in Oslo", "So: Booked Oslo: yes"]


async def test_time_travel_is_a_branch_and_trimming_loses_nothing(client):
    agent = agent_on(ThreadleSaver(client))
    first = ask(agent, "weather Oslo")["messages"]
    after_oslo = agent.get_state(CONFIG).config
    ask(agent, "weather Bergen")
    ask(agent, "weather Alta", after_oslo)
    assert await replies(client) == ["So: Sleet in Oslo", "So: Sleet in Alta"]
    assert (await client.item_search(query="Bergen"))["data"]

    agent.update_state(CONFIG, {"messages": [RemoveMessage(id=it.id) for it in first]})
    assert len(ask(agent, "weather Bodo")["messages"]) == 8
    assert len(await replies(client)) == 3


async def test_the_log_grows_in_line_with_the_conversation(client):
    agent, sizes = agent_on(ThreadleSaver(client)), []
    for _ in range(3):
        for day in range(8):
            ask(agent, f"weather {day} " + "far away " * 50)
        log = await thread(client, "langgraph:trip")
        page = await client.thread_messages_list(
            threadId=log["id"], format="openaiResponses", limit=1000
        )
        sizes.append(len(json.dumps(page)))
    assert sizes[2] - sizes[1] < 1.1 * sizes[0]


async def test_a_context_fits_the_window(client):
    saver = ThreadleSaver(client, compaction={"contextWindow": 3000})
    for day in range(8):
        state = ask(agent_on(saver), f"weather {day} " + "far away " * 100)
    context = await saver.acontext(CONFIG)
    assert context[-1].text == state["messages"][-1].text
    assert sum(len(it.text) for it in context) < sum(len(it.text) for it in state["messages"]) * 0.7


async def test_owners_are_apart_and_a_deleted_thread_begins_again(client):
    ada, bob = (ThreadleSaver(client, owner=name) for name in ("ada", "bob"))
    for saver in (ada, bob):
        assert len(ask(agent_on(saver), "weather Oslo")["messages"]) == 4
    assert len([*ada.list(None)]) == len([*ada.list(CONFIG)]) > 0

    ThreadleSaver(client).delete_thread("trip")
    ThreadleSaver(client, owner="ada").delete_thread("trip")
    assert len(ask(agent_on(ada), "weather Alta")["messages"]) == 4
    assert len(ask(agent_on(bob), "weather Alta")["messages"]) == 8


def test_any_value_comes_back_from_its_deltas():
    dice, writer, reader = random.Random(7), Values(), Values()
    data, written = b"", {}
    for _ in range(300):
        data = data[: dice.choice([len(data), dice.randint(0, len(data))])]
        data = dice.randbytes(2) + data[2:] + dice.randbytes(dice.randrange(200))
        stored = writer.encode("c", ("t", data))
        writer.add("c", stored)
        written[reader.add("c", stored)] = data
    for id in dice.sample([*written], len(written)):
        assert reader.get("c", id) == writer.get("c", id) == ("t", written[id])
