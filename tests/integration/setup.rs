//! `threadle setup`, with a script in place of each tool's command.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::Value;

use crate::harness::*;

/// A home whose PATH has only `program`, which notes its arguments and then runs `script`.
fn with_tool(program: &str, script: &str) -> Home {
    let home = Home::new();
    let (folder, path) = (home.scratch().to_owned(), home.scratch().join(program));
    fs::write(&path, format!("#!/bin/sh\necho \"$@\" > \"$0.args\"\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
    home.with_env("PATH", folder)
}

#[test]
fn registers_through_the_tools_own_command() {
    for (tool, program, start) in
        [("claude-code", "claude", "mcp add --scope user"), ("codex", "codex", "mcp add")]
    {
        let home = with_tool(program, "");
        let noted = home.scratch().join(format!("{program}.args"));
        assert_eq!(home.json(&["setup", tool, "--print"])["registered"], false);
        assert!(!noted.exists());
        assert_eq!(home.json(&["setup", tool])["registered"], true);
        let (data, binary) = (home.data.display(), env!("CARGO_BIN_EXE_threadle"));
        assert_eq!(
            fs::read_to_string(noted).unwrap(),
            format!("{start} threadle --env THREADLE_HOME={data} -- {binary} mcp\n")
        );
    }
}

#[test]
fn without_the_tool_it_prints_what_to_add() {
    let home = with_tool("other", "");
    assert!(home.ok(&["setup", "codex"]).contains("`codex` is not on the PATH"));
    let config = |tool| text(&home.json(&["setup", tool])["config"]);
    let claude: Value = serde_json::from_str(&config("claude-code")).unwrap();
    let codex: Value = toml::from_str(&config("codex")).unwrap();
    assert_eq!(claude["mcpServers"]["threadle"]["args"][0], "mcp");
    assert_eq!(claude["mcpServers"], codex["mcp_servers"]);
}

#[test]
fn a_refusal_is_passed_on_unless_it_was_registered_before() {
    let home = with_tool("claude", "echo 'settings are read-only' >&2; exit 1");
    assert!(home.fails(1, &["setup", "claude-code"]).contains("settings are read-only"));
    let home = with_tool("claude", "echo 'MCP server threadle already exists' >&2; exit 1");
    assert!(home.ok(&["setup", "claude-code"]).contains("Registered"));
}
