//! What is generated from the protocol's tables: the JSON Schema, and from that the clients' types
//! and the reference page.

mod bundle;
mod python;
mod reference;
mod shape;
mod typescript;

use std::path::PathBuf;

use self::bundle::Bundle;

/// The command that brings a checkout's generated files up to date.
const REGENERATE: &str = "cargo run -- app-server regenerate --out .";

/// A generated file.
pub(crate) struct Artifact {
    /// Relative to the folder that it is written to.
    pub path: PathBuf,
    pub text: String,
}

impl Artifact {
    fn new(path: &str, text: String) -> Self {
        Self { path: path.into(), text }
    }
}

/// The JSON Schema, and the map from methods to its definitions.
pub(crate) fn json_schema() -> Vec<Artifact> {
    Bundle::new().files()
}

/// The TypeScript types and method maps.
pub(crate) fn typescript() -> Vec<Artifact> {
    typescript::files(&Bundle::new())
}

/// Every generated file that the repository holds, by its path there.
pub(crate) fn repository() -> Vec<Artifact> {
    let bundle = Bundle::new();
    let folders = [
        ("schema", bundle.files()),
        ("clients/typescript/src/generated", typescript::files(&bundle)),
        ("clients/python/src/threadle", python::files(&bundle)),
        ("docs", vec![reference::page(&bundle)]),
    ];
    let placed = folders.into_iter().flat_map(|(folder, files)| {
        files
            .into_iter()
            .map(move |file| Artifact { path: PathBuf::from(folder).join(file.path), ..file })
    });
    placed.collect()
}

/// The sentence that opens every generated source file.
fn banner() -> String {
    format!("Generated from threadle's JSON Schema by `{REGENERATE}`. Do not edit.")
}
