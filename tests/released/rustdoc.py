"""Reads rustdoc's JSON, and spells its types as Rust."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

# Written for version 57 of the format, which is not stable.
Item = dict[str, Any]
# rustdoc names an item by where it is defined, which may be private.
PUBLIC_PREFIXES = {
    "core::": "std::",
    "alloc::": "std::",
    "serde_json::raw::": "serde_json::value::",
    "serde_core::": "serde::",
    "std::io::error::": "std::io::",
    "std::ops::arith::": "std::ops::",
    "std::panic::unwind_safe::": "std::panic::",
    "std::str::traits::": "std::str::",
    "std::iter::traits::iterator::": "std::iter::",
    "std::collections::btree::map::": "std::collections::",
}
PRELUDE = {
    "Clone",
    "Copy",
    "Default",
    "Eq",
    "PartialEq",
    "Ord",
    "PartialOrd",
    "Send",
    "Sync",
    "Sized",
    "Unpin",
}
PRELUDE |= {"Option", "String", "Vec", "Box", "From", "Into", "TryFrom", "AsRef"}


@dataclass(frozen=True)
class Crate:
    document: Any
    # Every public path, in order.
    exports: list[tuple[str, Item]]
    # One public path for each item.
    names: dict[int, str]
    self_type: str = "Self"
    elided: str = "'_"

    @staticmethod
    def of(document: Any) -> "Crate":
        index = document["index"]

        def walk(module: Item, prefix: str) -> Iterator[tuple[str, Item]]:
            for item in (index[str(id)] for id in module["inner"]["module"]["items"]):
                name, use = item["name"], item["inner"].get("use")
                if {"other": "#[doc(hidden)]"} in item["attrs"]:
                    continue
                if use:
                    name, item = use["name"], index[str(use["id"])]
                if use and use["is_glob"]:
                    yield from walk(item, prefix)
                else:
                    yield f"{prefix}::{name}", item
                    if "module" in item["inner"]:
                        yield from walk(item, f"{prefix}::{name}")

        root = index[str(document["root"])]
        exports = sorted(dict(walk(root, root["name"])).items())
        return Crate(document, exports, {item["id"]: path for path, item in reversed(exports)})

    def within(self, self_type: str) -> "Crate":
        return replace(self, self_type=self_type)

    def eliding(self, lifetime: str) -> "Crate":
        return replace(self, elided=lifetime)

    def items(self, ids: Iterable[int]) -> list[Item]:
        return [self.document["index"][str(id)] for id in ids]

    def type(self, type: Any) -> str:
        [(kind, content)] = type.items()
        match kind:
            case "primitive" | "generic":
                return self.self_type if content == "Self" else str(content)
            case "resolved_path":
                return self.path(content)
            case "tuple":
                return f"({''.join(f'{self.type(member)},' for member in content)})"
            case "slice":
                return f"[{self.type(content)}]"
            case "array":
                return f"[{self.type(content['type'])}; {content['len']}]"
            case "impl_trait":
                return f"impl {self.bounds(content)}"
            case "borrowed_ref":
                lifetime = content["lifetime"] or self.elided
                mutable = "mut " if content["is_mutable"] else ""
                return f"&{lifetime} {mutable}{self.type(content['type'])}"
            case "qualified_path":
                owner, trait = self.type(content["self_type"]), self.path(content["trait"])
                return f"<{owner} as {trait}>::{content['name']}"
        raise NotImplementedError(kind)

    def path(self, path: Any, *more: str) -> str:
        given = path["args"]["angle_bracketed"] if path["args"] else {"args": [], "constraints": []}
        arguments = [self.argument(argument) for argument in given["args"]]
        arguments += [
            f"{c['name']} = {self.type(c['binding']['equality']['type'])}"
            for c in given["constraints"]
        ]
        arguments += more
        return self.name(path["id"]) + (f"<{', '.join(arguments)}>" if arguments else "")

    def argument(self, argument: Any) -> str:
        return (
            self.type(argument["type"])
            if "type" in argument
            else str(argument["lifetime"]).replace("'_", self.elided)
        )

    def name(self, id: int) -> str:
        if id in self.names:
            return self.names[id]
        parts: list[str] = self.document["paths"][str(id)]["path"]
        if parts[0] in ("core", "alloc") and parts[-1] in PRELUDE:
            return parts[-1]
        name = "::".join(parts)
        for private, public in PUBLIC_PREFIXES.items():
            name = public + name.removeprefix(private) if name.startswith(private) else name
        return name

    def bounds(self, bounds: list[Any], *more: str) -> str:
        def bound(bound: Any) -> str:
            if "outlives" in bound:
                return str(bound["outlives"])
            name = self.path(bound["trait_bound"]["trait"])
            return f"?{name}" if bound["trait_bound"]["modifier"] == "maybe" else name

        return " + ".join([*map(bound, bounds), *more])

    def implemented(self, trait: Any, members: list[Item]) -> str:
        """The bound that an impl satisfies, with its associated types."""
        if trait["path"] == "Deserialize":
            return "serde::de::DeserializeOwned"
        types = [member for member in members if "assoc_type" in member["inner"]]
        return self.path(
            trait, *(f"{t['name']} = {self.type(t['inner']['assoc_type']['type'])}" for t in types)
        )
