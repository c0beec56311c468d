"""Holds what threadle sends to the JSON Schema that Codex generates for itself."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

Json = dict[str, Any]

OURS = json.loads((Path(__file__).parents[2] / "schema/methods.json").read_text())


class CodexSchema:
    """The output of `codex app-server generate-json-schema`."""

    def __init__(self, folder: Path) -> None:
        self._files = {path.stem: path for path in folder.rglob("*.json")}
        self._messages = {
            table: self._variants(table)
            for table in ("ClientRequest", "ServerRequest", "ServerNotification")
        }

    def _load(self, name: str) -> Json:
        return json.loads(self._files[name].read_text())

    def _variants(self, table: str) -> dict[str, Json]:
        schema = self._load(table)
        definitions = {"definitions": schema["definitions"]}
        return {it["properties"]["method"]["enum"][0]: it | definitions for it in schema["oneOf"]}

    def shared(self, table: str) -> set[str]:
        """The methods of that table that both Codex and threadle have."""
        return self._messages[table].keys() & OURS[table].keys()

    def check(self, sent: Iterable[Json], received: Iterable[Json]) -> set[str]:
        """Validates one connection's traffic, and returns the methods that were validated."""
        asked = {it["id"]: it["method"] for it in sent if "id" in it and "method" in it}
        checked = set()
        for message in received:
            if "error" in message:
                _validate(self._load("JSONRPCError"), message)
            elif "result" in message:
                method = asked[message["id"]]
                if method in self.shared("ClientRequest"):
                    # Both sides give a result the same name.
                    name = OURS["ClientRequest"][method]["result"]["$ref"].rpartition("/")[2]
                    _validate(self._load(name), message["result"])
                    checked.add(method)
            else:
                table = "ServerRequest" if "id" in message else "ServerNotification"
                if schema := self._messages[table].get(message["method"]):
                    _validate(schema, message)
                    checked.add(message["method"])
        return checked


def _validate(schema: Json, value: Json) -> None:
    if error := best_match(Draft7Validator(schema).iter_errors(value)):
        cause = f"{schema['title']} at {error.json_path}: {error.message}"
        raise AssertionError(f"{cause}\n{json.dumps(value)}")
