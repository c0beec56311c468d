"""A chat service with two users, each of whom sees only their own threads.

Usage: chat_service.py MODEL ws://HOST:PORT

It needs a listener on this home, such as `threadle app-server --listen ws://127.0.0.1:4500`. The
backend holds the store and the model's key. Each user has only a token that lasts an hour.
"""

import asyncio
import sys
import time
import uuid
from typing import Any, cast

from openai import AsyncOpenAI

from threadle import AgentTurn, Client, ThreadleError


async def attach_model(backend: Client, model: str) -> None:
    """Answers every user's turns."""
    openai = AsyncOpenAI()

    async def answer(turn: AgentTurn) -> None:
        context = await backend.thread_context(threadId=turn.thread_id, format="openaiResponses")
        response = await openai.responses.create(model=model, input=cast(Any, context["items"]))
        reply = response.model_dump(exclude_none=True)
        await turn.append(reply["output"], format="openaiResponses", usage=reply["usage"])

    await backend.attach_agent(answer, name="assistant")


async def log_in(backend: Client, user: str) -> str:
    """What a login route would give the user's browser."""
    minted = await backend.token_create(
        name=f"{user}-{uuid.uuid4()}",
        owner=user,
        expiresAt=int(time.time()) + 3600,
        sharedAgents=True,
    )
    return minted["token"]


async def chat(user: Client, name: str, message: str) -> str:
    """Sends a message in the user's thread `main`, and gives that thread's id."""
    thread_id = (await user.thread_start(externalId="main", agent="assistant"))["thread"]["id"]
    turn = await (await user.start_turn(thread_id, message)).result()
    print(f"{name}: {message}\nassistant: {turn['text'] or turn['error']}")
    return thread_id


async def main(model: str, url: str) -> None:
    async with (
        Client() as backend,
        Client(url=url, token=await log_in(backend, "ann")) as ann,
        Client(url=url, token=await log_in(backend, "bob")) as bob,
    ):
        await attach_model(backend, model)
        anns = await chat(ann, "ann", "My train leaves from Bergen.")
        await chat(bob, "bob", "Where does the train leave from?")

        for name, user in (("ann", ann), ("bob", bob)):
            print(
                f"{name}'s hits for Bergen:", len((await user.item_search(query="Bergen"))["data"])
            )
        try:
            await bob.thread_read(threadId=anns)
        except ThreadleError as error:
            print("bob opens ann's thread:", error.kind)
        for row in (await backend.usage_read(groupBy=["owner"]))["data"]:
            print(f"{row['key'].get('owner')} used {row['usage']['totalTokens']} tokens")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    asyncio.run(main(*sys.argv[1:]))
