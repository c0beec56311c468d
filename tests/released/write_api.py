"""Writes a Rust program that uses all of a crate's public API, as strictly as a user could.

Usage: write_api.py RUSTDOC_JSON > api.rs
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rustdoc import Crate, Item

HEADER = """\
//! Uses every public item of the last release, and only has to compile. If it does not, a change
//! breaks users' programs: undo that change. `write_api.py` wrote this file; do not edit it.

#![cfg_attr(rustfmt, rustfmt::skip)]
#![allow(warnings, clippy::all)]

trait Same<T: ?Sized> {}
impl<T: ?Sized> Same<T> for T {}
/// Unlike a `let`, it allows no coercion.
fn is<T: ?Sized>(_: &(impl Same<T> + ?Sized)) {}
fn is_send(_: impl Send) {}
macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {
        const _: () = { fn check<T: $($bounds)+>() {} let _ = check::<$type>; };
    };
}
"""
# No stable program can name these as bounds.
UNSTABLE = {"Freeze", "UnsafeUnpin", "StructuralPartialEq", "TrivialClone", "Drop"}
KEYWORDS = {"type", "ref", "match", "move", "in", "for", "final", "override"}
DERIVES = {"DeserializeOwned": "serde::Deserialize", "Serialize": "serde::Serialize"}


def block(code: str) -> str:
    return f"const _: () = {{ {code} }};"


def escaped(field: str) -> str:
    return f"r#{field}" if field in KEYWORDS else field


def shape(crate: Crate, item: Item, path: str) -> tuple[str, str, bool]:
    """A struct's or a variant's pattern, the checks of its fields, and whether it can be built."""
    kind = next(iter(item["inner"].values()))["kind"]
    is_whole = "non_exhaustive" not in item["attrs"]
    if isinstance(kind, str):
        return (path if is_whole else f"{path} {{ .. }}"), "", is_whole
    [(form, content)] = kind.items()
    ids = content if form == "tuple" else content["fields"]
    is_whole &= None not in ids and not (form != "tuple" and content["has_stripped_fields"])
    fields = {
        f"_{field['name']}": field for field in crate.items(id for id in ids if id is not None)
    }
    checks = "".join(
        f"is::<{crate.type(field['inner']['struct_field'])}>(&{name}); "
        for name, field in fields.items()
    )
    if form == "tuple" and is_whole:
        return f"{path}({', '.join(fields)})", checks, True
    members = [f"{escaped(field['name'])}: {name}" for name, field in fields.items()] + (
        [] if is_whole else [".."]
    )
    return f"{path} {{ {', '.join(members)} }}", checks, is_whole


def arm(crate: Crate, item: Item, path: str) -> str:
    pattern, checks, is_whole = shape(crate, item, path)
    return f"{pattern} => {{ {checks}{f'let _ = {pattern}; ' if is_whole else ''}}}"


def struct(crate: Crate, item: Item, path: str) -> Iterator[str]:
    yield block(f"fn check(value: {path}) {{ match value {{ {arm(crate, item, path)} }} }}")
    yield from impls(crate, item["inner"]["struct"], path)


def enum(crate: Crate, item: Item, path: str) -> Iterator[str]:
    variants = crate.items(item["inner"]["enum"]["variants"])
    arms = [arm(crate, variant, f"{path}::{variant['name']}") for variant in variants]
    if "non_exhaustive" in item["attrs"] or item["inner"]["enum"]["has_stripped_variants"]:
        arms.append("_ => {}")
    yield block(f"fn check(value: {path}) {{ match value {{ {' '.join(arms)} }} }}")
    if all(
        variant["inner"]["variant"] == {"kind": "plain", "discriminant": None}
        for variant in variants
    ):
        casts = (
            f"assert!({path}::{variant['name']} as usize == {at});"
            for at, variant in enumerate(variants)
        )
        yield block(" ".join(casts))
    yield from impls(crate, item["inner"]["enum"], path)


def impls(crate: Crate, definition: Any, path: str) -> Iterator[str]:
    assert not definition["generics"]["params"], f"{path}: generic types are not supported yet"
    bounds: dict[str, set[str]] = {}
    for impl in (item["inner"]["impl"] for item in crate.items(definition["impls"])):
        members = crate.items(impl["items"])
        if impl["trait"] is None:
            for member in members:
                yield from uses(crate.within(path), member, f"{path}::{member['name']}")
        elif not (impl["blanket_impl"] or impl["is_negative"] or impl["trait"]["path"] in UNSTABLE):
            implementor = crate.type(impl["for"])
            bound = crate.within(implementor).eliding("'any").implemented(impl["trait"], members)
            bounds.setdefault(implementor, set()).add(
                f"for<'any> {bound}" if "'any" in bound else bound
            )
    for implementor, traits in sorted(bounds.items()):
        yield f"implements!({implementor}: {' + '.join(sorted(traits))});"


def function(crate: Crate, item: Item, path: str) -> Iterator[str]:
    inner = item["inner"]["function"]
    assert not inner["generics"]["where_predicates"], f"{path}: `where` is not supported yet"
    inputs, output, header = inner["sig"]["inputs"], inner["sig"]["output"], inner["header"]
    params = [
        param for param in inner["generics"]["params"] if not param["name"].startswith("impl ")
    ]
    lifetimes = ["'this", *(param["name"] for param in params if "lifetime" in param["kind"])]
    types = {
        param["name"]: param["kind"]["type"]["bounds"]
        for param in params
        if "type" in param["kind"]
    }
    turbofish = f"::<{', '.join(types)}>" if types else ""
    call = f"{path}{turbofish}({', '.join(f'_{at}' for at in range(len(inputs)))})"
    # A free function has no `self` for an elided lifetime to follow.
    has_self = bool(inputs) and inputs[0][0] == "self"
    lender = crate.eliding("'this") if has_self and "borrowed_ref" in inputs[0][1] else crate

    def signature(*more: str) -> str:
        generics = lifetimes + [
            f"{name}: {crate.bounds(bounds, *more)}" for name, bounds in types.items()
        ]
        arguments = [
            (lender if at == 0 else crate).type(type) for at, (_, type) in enumerate(inputs)
        ]
        arguments = [
            " + ".join([type, *more]) if type.startswith("impl ") else type for type in arguments
        ]
        named = ", ".join(f"_{at}: {type}" for at, type in enumerate(arguments))
        return f"fn check<{', '.join(generics)}>({named})"

    result = lender.type(output) if output else "()"
    if header["is_async"]:
        yield block(f"async {signature()} -> {result} {{ {call}.await }}")
        yield block(f"{signature('Send', 'Sync')} {{ is_send({call}) }}")
    else:
        yield block(
            f"{'const ' if header['is_const'] else ''}{signature()} -> {result} {{ {call} }}"
        )


def trait(crate: Crate, item: Item, path: str) -> Iterator[str]:
    """Implements it with no more than it required, and relies on all that it promised."""
    inner = item["inner"]["trait"]
    members, promises = [], [f"needs::<T>(); fn needs<T: {crate.bounds(inner['bounds'])}>() {{}}"]
    for member in crate.items(inner["items"]):
        name, [(kind, content)] = member["name"], member["inner"].items()
        assert kind != "function", f"{path}::{name}: a trait's methods are not supported yet"
        if kind == "assoc_type":
            members.append(f"type {name} = Own;")
            promises.append(
                f"{{ needs::<T::{name}>(); fn needs<T: {crate.bounds(content['bounds'])}>() {{}} }}"
            )
        else:
            members.append(f"const {name}: {crate.type(content['type'])} = loop {{}};")
            promises.append(f"is::<{crate.type(content['type'])}>(&T::{name});")
    supertraits = [bound["trait_bound"]["trait"]["path"] for bound in inner["bounds"]]
    derives = ", ".join(DERIVES.get(name, name) for name in supertraits)
    yield block(f"#[derive({derives})] struct Own; impl {path} for Own {{ {' '.join(members)} }}")
    yield block(f"fn check<T: {path}>() {{ {' '.join(promises)} }}")


def alias(crate: Crate, item: Item, path: str) -> Iterator[str]:
    inner = item["inner"]["type_alias"]
    params = inner["generics"]["params"]
    names = ", ".join(param["name"] for param in params)
    yield block(
        f"fn check<{names}>(value: {path}<{names}>) {{ is::<{crate.type(inner['type'])}>(&value) }}"
    )
    defaults = [param["kind"]["type"]["default"] for param in params]
    if any(defaults):
        required = ", ".join("()" for default in defaults if not default)
        spelled = ", ".join(crate.type(default) if default else "()" for default in defaults)
        yield block(f"fn check(value: {path}<{required}>) {{ is::<{path}<{spelled}>>(&value) }}")


def constant(crate: Crate, item: Item, path: str) -> Iterator[str]:
    yield f"const _: {crate.type(next(iter(item['inner'].values()))['type'])} = {path};"


def uses(crate: Crate, item: Item, path: str) -> Iterator[str]:
    writers = {
        "struct": struct,
        "enum": enum,
        "function": function,
        "trait": trait,
        "type_alias": alias,
    }
    writers |= {"constant": constant, "assoc_const": constant}
    return writers[next(iter(item["inner"]))](crate, item, path)


def program(rustdoc: Any) -> str:
    crate = Crate.of(rustdoc)
    lines = [HEADER]
    for path, item in crate.exports:
        lines += [f"use {path} as _;"]
        if path == crate.names[item["id"]] and "module" not in item["inner"]:
            lines += uses(crate, item, path)
    return "\n".join(lines)


if __name__ == "__main__":
    print(program(json.loads(Path(sys.argv[1]).read_text())))
