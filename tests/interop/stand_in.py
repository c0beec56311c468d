"""A loopback stand-in for a model that speaks the Responses API."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

ANSWER = "The stand-in answers."


class StandInModel(ThreadingHTTPServer):
    """Streams the next of `script`: a list of output items, or an HTTP status to fail with.

    When the script has run out, it says `ANSWER`.
    """

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script: list[list[Json] | int] = []
        self.requests: list[Json] = []


def message(text: str) -> Json:
    part = {"type": "output_text", "text": text, "annotations": []}
    return _item("message", "msg", role="assistant", content=[part])


def reasoning(summary: str) -> Json:
    return _item("reasoning", "rs", summary=[{"type": "summary_text", "text": summary}])


def call(tool: str, /, **arguments: Any) -> Json:
    text = json.dumps(arguments)
    return _item("function_call", "fc", call_id=_id("call"), name=tool, arguments=text)


def _id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(8).hex()}"


def _item(kind: str, prefix: str, **fields: Any) -> Json:
    return {"type": kind, "id": _id(prefix), "status": "completed", **fields}


class _Handler(BaseHTTPRequestHandler):
    server: StandInModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(json.loads(body))
        step = self.server.script.pop(0) if self.server.script else [message(ANSWER)]
        if isinstance(step, int):
            self.send_error(step)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _events(step):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass


def _events(output: list[Json]) -> list[Json]:
    response = {"id": _id("resp"), "object": "response", "model": "stand-in"}
    events: list[Json] = [{"type": "response.created", "response": response}]
    for index, item in enumerate(output):
        place = {"item_id": item["id"], "output_index": index}
        begun: Json = {key: [] if isinstance(value, list) else value for key, value in item.items()}
        events.append({"type": "response.output_item.added", **place, "item": begun})
        for part in item.get("content", []):
            delta = {"content_index": 0, "delta": part["text"]}
            events.append({"type": "response.output_text.delta", **place, **delta})
        for part in item.get("summary", []):
            delta = {"summary_index": 0, "delta": part["text"]}
            events.append({"type": "response.reasoning_summary_text.delta", **place, **delta})
        events.append({"type": "response.output_item.done", **place, "item": item})
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    done = {**response, "status": "completed", "output": output, "usage": usage}
    return [*events, {"type": "response.completed", "response": done}]
