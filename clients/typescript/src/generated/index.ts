// Generated from threadle's JSON Schema by `cargo run -- app-server regenerate --out .`. Do not edit.

export type * from "./methods.js";
export type * from "./types.js";
