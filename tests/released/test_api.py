"""On a toy crate, a program from `write_api.py` fails to compile for each kind of break."""

import json
import os
import subprocess

import pytest

import write_api

TOY = """
pub mod shapes {
    #[derive(Clone, Debug)] pub struct Point { pub x: u32, pub name: Box<String> }
    #[non_exhaustive] pub struct Open { pub a: u8 }
    pub struct Private { pub a: u8, b: u8 }
    pub struct Pair(pub u8);
    pub enum Shape { Dot, Line { length: u32 }, Ring(u8) }
    #[non_exhaustive] pub enum Kind { First, Second }
}
pub use shapes::Point;
pub type Count = u64;
pub const LIMIT: usize = 1;
pub trait Request: Clone { const METHOD: &'static str; type Response: Send; }
impl Request for Point { const METHOD: &'static str = ""; type Response = u8; }
impl From<Point> for String { fn from(_: Point) -> Self { todo!() } }
impl Point {
    pub const fn origin() -> u32 { 0 }
    pub fn name(&self, other: &str) -> &str { todo!() }
    pub fn with(self, name: impl Into<String>) -> Self { self }
    pub async fn call<R: Request>(&self, request: R) -> R::Response { ready().await; todo!() }
}
async fn ready() {}
"""

BREAKS = {
    "a field added to a struct": ("pub x: u32,", "pub x: u32, pub y: u32,"),
    "a private field added to a struct": ("pub x: u32,", "pub x: u32, y: u32,"),
    "a field added to a tuple": ("Pair(pub u8)", "Pair(pub u8, pub u8)"),
    "a field added to a variant": ("length: u32", "length: u32, width: u32"),
    "a field made private": ("pub struct Open { pub a", "pub struct Open { a"),
    "a field's type": ("pub x: u32", "pub x: u64"),
    "a field's type, to one that coerces": ("Box<String>", "Box<Box<String>>"),
    "a struct made non-exhaustive": ("pub struct Pair", "#[non_exhaustive] pub struct Pair"),
    "a variant made non-exhaustive": ("Ring(u8)", "#[non_exhaustive] Ring(u8)"),
    "a variant added": ("Dot,", "Dot, Square,"),
    "a variant lost": ("First, Second", "First"),
    "a variant's number": ("First, Second", "First, Third, Second"),
    "a re-export lost": ("pub use shapes::Point", "use shapes::Point"),
    "a constant lost": ("pub const LIMIT", "const LIMIT"),
    "an alias changed": ("Count = u64", "Count = u32"),
    "a method lost": ("pub fn name", "fn name"),
    "a parameter's type": ("other: &str", "other: u8"),
    "a result's type": ("-> u32 { 0 }", "-> u64 { 0 }"),
    "a receiver made mutable": ("name(&self", "name(&mut self"),
    "a bound added": ("impl Into<String>", "impl Into<String> + Clone"),
    "a function no longer const": ("pub const fn", "pub fn"),
    "a future no longer Send": (
        "ready().await;",
        "let held = std::rc::Rc::new(0); ready().await; drop(held);",
    ),
    "a derived trait lost": ("Clone, Debug", "Clone"),
    "an impl on a foreign type lost": ("impl From<Point> for String", "impl From<Point> for u8"),
    "an associated type changed": ("Response = u8", "Response = u16"),
    "an auto trait lost": ("b: u8", "b: std::rc::Rc<u8>"),
    "a required method added": (
        "type Response: Send; }\nimpl Request for Point {",
        "type Response: Send; fn new(); }\nimpl Request for Point { fn new() {}",
    ),
    "a supertrait added": ("Request: Clone", "Request: Clone + std::fmt::Debug"),
    "a supertrait lost": ("Request: Clone", "Request"),
    "a promised bound lost": ("Response: Send", "Response"),
}

ADDITIONS = {
    "a field of a non-exhaustive struct": ("Open { pub a: u8", "Open { pub a: u8, pub z: u8"),
    "a field beside a private one": ("b: u8", "b: u8, c: u8"),
    "a variant of a non-exhaustive enum": ("First, Second", "First, Second, Third"),
    "a provided method": ("type Response: Send;", "type Response: Send; fn new() {}"),
    "a wider parameter": ("other: &str", "other: impl AsRef<str>"),
}


def rust(tool, folder, *arguments, **variables):
    command = [tool, "--edition=2024", "--crate-type=lib", "--cap-lints=allow", *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    (folder / "toy.rs").write_text(TOY)
    rust(
        "rustdoc",
        folder,
        "-Zunstable-options",
        "--output-format=json",
        "toy.rs",
        RUSTC_BOOTSTRAP="1",
    )
    return write_api.program(json.loads((folder / "doc/toy.json").read_text()))


def errors(folder, program, old, new):
    assert TOY.count(old) == 1
    (folder / "toy.rs").write_text(TOY.replace(old, new))
    (folder / "api.rs").write_text(program)
    assert rust("rustc", folder, "--emit=metadata", "toy.rs").stderr == ""
    return rust("rustc", folder, "--emit=metadata", "--extern=toy=libtoy.rmeta", "api.rs").stderr


@pytest.mark.parametrize("name", BREAKS)
def test_a_break_fails_to_compile(tmp_path, program, name):
    assert "error" in errors(tmp_path, program, *BREAKS[name])


@pytest.mark.parametrize("name", ADDITIONS)
def test_an_addition_compiles(tmp_path, program, name):
    assert errors(tmp_path, program, *ADDITIONS[name]) == ""
