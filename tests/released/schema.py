"""Finds what a client of one `schema/` would lose under another."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Schema = dict[str, Any]
ANY = "any"


@dataclass(frozen=True)
class Protocol:
    methods: dict[str, dict[str, Any]]
    definitions: dict[str, Schema]

    def cases(self, schema: Schema | bool) -> list[Schema]:
        """The alternatives of a schema, each with one type and no reference."""
        if isinstance(schema, bool):
            return [{"type": ANY}] * schema
        if "$ref" in schema:
            return self.cases(self.definitions[schema["$ref"].rpartition("/")[2]])
        if "allOf" in schema:
            [only] = schema["allOf"]
            return self.cases(only)
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return [case for choice in choices for case in self.cases(choice)]
        types = schema.get("type", ANY)
        cases = [schema | {"type": type} for type in ([types] if isinstance(types, str) else types)]
        return (
            [case | {"const": value} for case in cases for value in schema["enum"]]
            if "enum" in schema
            else cases
        )


def label(case: Schema) -> str:
    """What tells a case from its siblings: its value, its tag, or else its type."""
    if "const" in case:
        return repr(case["const"])
    members = case.get("properties", {}).items()
    tags = [
        f"{name}={member['const']}"
        for name, member in members
        if isinstance(member, dict) and "const" in member
    ]
    return " ".join([case["type"], *sorted(tags)])


@dataclass
class Comparison:
    old: Protocol
    new: Protocol
    # Whether the server writes the values, and the client reads them.
    is_sent: bool
    # Types may hold themselves.
    entered: frozenset[str] = field(default_factory=frozenset)

    def schemas(self, old: Schema | bool, new: Schema | bool, at: str) -> Iterator[str]:
        olds, news = self.old.cases(old), self.new.cases(new)
        old_types = {case["type"] for case in olds}
        if self.is_sent and ANY not in old_types:
            # A new value of an enum, or a new tag, is allowed. A new type is not.
            for type in sorted({case["type"] for case in news} - old_types):
                yield f"{at}: the server may now send {type}"
        for case in olds:
            matches = [other for other in news if label(other) == label(case)]
            if matches and repr(case) in self.entered:
                continue
            if matches:
                yield from min(
                    (list(self.inside(case).case(case, other, at)) for other in matches), key=len
                )
            elif not self.is_covered(case, news):
                yield f"{at}: {label(case)} is lost"

    def inside(self, case: Schema) -> "Comparison":
        return Comparison(self.old, self.new, self.is_sent, self.entered | {repr(case)})

    def is_covered(self, case: Schema, news: list[Schema]) -> bool:
        """Whether a case that is gone does no harm."""
        if self.is_sent:
            return case["type"] in ("null", ANY)
        return "properties" not in case and any(
            label(other) in (ANY, case["type"]) for other in news
        )

    def case(self, old: Schema, new: Schema, at: str) -> Iterator[str]:
        old_members, new_members = old.get("properties", {}), new.get("properties", {})
        for name, member in old_members.items():
            if name in new_members:
                yield from self.schemas(member, new_members[name], f"{at}.{name}")
            else:
                yield f"{at}.{name}: the field is lost"
        was_required, is_required = set(old.get("required", [])), set(new.get("required", []))
        if self.is_sent:
            yield from (f"{at}.{name}: now optional" for name in sorted(was_required - is_required))
        else:
            yield from (f"{at}.{name}: now required" for name in sorted(is_required - was_required))
            for limit in (
                "minimum",
                "maximum",
                "minLength",
                "maxLength",
                "minItems",
                "maxItems",
                "pattern",
            ):
                if limit in new and new[limit] != old.get(limit):
                    yield f"{at}: has a new {limit}"
        for part, suffix in [("items", "[]"), ("additionalProperties", ".*")]:
            if part in old or part in new:
                yield from self.schemas(old.get(part, True), new.get(part, True), at + suffix)


def breaks(old: Protocol, new: Protocol) -> Iterator[str]:
    yield from (
        f"{name}: the type is lost"
        for name in sorted(old.definitions.keys() - new.definitions.keys())
    )
    for table, methods in old.methods.items():
        for name, method in methods.items():
            if name not in new.methods.get(table, {}):
                yield f"{name}: lost from {table}"
                continue
            for part in sorted(method.keys() & {"params", "result"}):
                is_sent = table.startswith("Server") == (part == "params")
                yield from Comparison(old, new, is_sent).schemas(
                    method[part], new.methods[table][name][part], f"{name} {part}"
                )
    error = {"$ref": "#/definitions/ErrorResponse"}
    yield from Comparison(old, new, is_sent=True).schemas(error, error, "an error")
