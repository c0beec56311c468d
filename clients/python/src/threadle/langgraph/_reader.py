"""Reading a thread's messages, each only once."""

from .._client import Client
from .._history import MAX_PAGE
from ..types import ThreadId, ThreadMessageEntry


async def entries_after(
    client: Client, thread_id: ThreadId, last: str | None
) -> list[ThreadMessageEntry]:
    """The thread's messages after the one whose id is `last`, or all of them."""
    entries = client.paginate(
        client.thread_messages_list,
        threadId=thread_id,
        format="openaiResponses",
        cursor=last,
        limit=MAX_PAGE,
    )
    return [entry async for entry in entries if entry["id"] != last]
