//! `threadle setup`, with a script in place of each tool's command. `tests/agents` has the real ones.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use crate::harness::*;

/// A home whose PATH has only `program`, which notes its arguments and then runs `script`.
fn with_tool(program: &str, script: &str) -> Home {
    let home = Home::new();
    let (folder, path) = (home.scratch().to_owned(), home.scratch().join(program));
    fs::write(&path, format!("#!/bin/sh\necho \"$@\" >> \"$0.args\"\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
    home.with_env("PATH", folder)
}

#[test]
fn installs_through_the_tools_own_commands() {
    for (tool, program, install, removal) in [
        ("claude-code", "claude", "install", "remove --scope user"),
        ("codex", "codex", "add", "remove"),
    ] {
        let home = with_tool(program, "");
        let noted = home.scratch().join(format!("{program}.args"));
        let folder = home.user.join(format!(".{program}/threadle-plugin"));
        assert_eq!(home.json(&["setup", tool, "--print"])["registered"], false);
        assert!(!noted.exists() && !folder.exists());
        assert_eq!(home.json(&["setup", tool])["registered"], true);
        assert_eq!(
            fs::read_to_string(noted).unwrap(),
            format!(
                "plugin marketplace add {}\nplugin {install} threadle@threadle\nmcp {removal} threadle\n",
                folder.display()
            )
        );
        assert_eq!(home.json(&["setup", tool, "--remove", "--print"])["removed"], false);
        assert_eq!(home.json(&["setup", tool, "--remove"])["removed"], true);
        assert!(!folder.exists());
    }
}

#[test]
fn the_hooks_command_line_reaches_a_home_with_any_name() {
    let home = with_tool("claude", "");
    let data = home.scratch().join("it's $HOME; a b");
    fs::create_dir(&data).unwrap();
    let home = home.with_env("THREADLE_HOME", &data);
    home.ok(&["setup", "claude-code"]);
    let hooks = fs::read(home.user.join(".claude/threadle-plugin/threadle/hooks/hooks.json"));
    let hooks: Value = serde_json::from_slice(&hooks.unwrap()).unwrap();
    let line = text(&hooks["hooks"]["Stop"][0]["hooks"][0]["command"]);
    let mut shell = Command::new("/bin/sh");
    let ran = Ran::of(shell.args(["-c", &line]).env_clear().env("HOME", &home.user));
    assert!(ran.code == 0 && data.join("hook-failure.txt").exists(), "{ran:?}");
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
    assert_eq!(fs::read_dir(&home.user).unwrap().count(), 0);
}

#[test]
fn a_refusal_is_passed_on_unless_it_was_done_before() {
    let home = with_tool("claude", "echo 'settings are read-only' >&2; exit 1");
    assert!(home.fails(1, &["setup", "claude-code"]).contains("settings are read-only"));
    let script = "[ $1 = plugin ] || { echo 'No MCP server named threadle' >&2; exit 1; }";
    assert!(with_tool("claude", script).ok(&["setup", "claude-code"]).contains("is set up"));
}

#[test]
fn codex_with_plugins_off_is_told_how_to_turn_them_on() {
    let home = with_tool("codex", "");
    fs::create_dir(home.user.join(".codex")).unwrap();
    let config = "\u{feff}[features]\r\nplugins = false # mine\r\n";
    fs::write(home.user.join(".codex/config.toml"), config).unwrap();
    assert!(home.fails(1, &["setup", "codex"]).contains("codex features enable plugins"));
    assert!(!home.user.join(".codex/threadle-plugin").exists());
}

#[test]
fn pis_extension_names_this_binary_and_replaces_no_file_of_the_users() {
    let home = Home::new().with_env("PI_CODING_AGENT_DIR", "pi");
    let path = home.project.join("pi/extensions/threadle.ts");
    home.ok(&["setup", "pi"]);
    assert!(fs::read_to_string(&path).unwrap().contains(&format!(r#""command":"{BINARY}""#)));
    assert!(home.ok(&["doctor"]).contains("the extension is installed"));
    fs::write(&path, fs::read_to_string(&path).unwrap().replace(BINARY, "/gone")).unwrap();
    assert!(home.run(&["doctor"]).stdout.contains("Next: run `threadle setup pi`"));
    home.ok(&["setup", "pi", "--remove"]);
    assert!(!path.exists());

    fs::write(&path, "// Mine").unwrap();
    for args in [&["setup", "pi"][..], &["setup", "pi", "--remove"]] {
        assert!(home.fails(1, args).contains("was not written by threadle"));
    }
    assert_eq!(fs::read_to_string(&path).unwrap(), "// Mine");
}
