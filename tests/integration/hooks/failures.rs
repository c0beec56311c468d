//! Whatever goes wrong, the hook ends with 0, and `doctor` says what it was.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

fn finding(home: &Home, name: &str) -> Value {
    let report: Value = serde_json::from_str(&home.run(&["doctor", "--json"]).stdout).unwrap();
    list(&report["checks"]).iter().find(|check| check["name"] == name).unwrap().clone()
}

#[test]
fn bad_input_and_unknown_flags_are_no_veto() {
    let home = Home::new();
    let unsaved = Session::new(&home, &home.project);
    let mut folder = unsaved.payload("PreCompact");
    folder["transcript_path"] = json!(home.user);
    let payloads = [unsaved.payload("SessionStart"), unsaved.payload("Later"), folder];
    for input in payloads.map(|payload| payload.to_string()) {
        let ran = hook(&home, &["--later-flag", "value"], input.as_bytes());
        assert_eq!(ran.stdout + &ran.stderr, "");
    }
    assert!(!home.is_owned(), "with nothing to record, no daemon is started");
    for input in [&b""[..], b"\xff\x00", b"[]", br#"{"hook_event_name": 7}"#] {
        let ran = hook(&home, &[], input);
        assert!(ran.stdout.is_empty() && ran.stderr.contains("not a hook's payload"), "{ran:?}");
    }
}

#[test]
fn unreadable_settings_record_nothing_until_they_are_mended() {
    let home = Home::new();
    let (mut session, config) = (Session::new(&home, &home.project), home.data.join("config.toml"));
    fs::write(&config, "exclude = [").unwrap();
    assert_eq!(session.turn(RULE).hook("SessionStart"), "");
    assert!(!home.is_owned());
    assert!(home.fails(1, &["doctor"]).contains("2 problems"));
    assert!(text(&finding(&home, "hooks")["detail"]).contains("config.toml, line 1"));
    fs::remove_file(config).unwrap();
    assert!(session.brief().contains(RULE));
    home.ok(&["doctor"]);
}

#[test]
fn it_gives_up_on_a_hung_daemon_and_on_input_that_never_ends() {
    let home = Home::new();
    let mut session = Session::new(&home, &home.project);
    session.turn(RULE).brief();
    let mut starved = home.command(&["hook"]);
    let mut starved = starved.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _open = starved.stdin.take();
    let daemon = home.daemon_pid().and_then(Pid::from_raw).unwrap();
    kill_process(daemon, Signal::STOP).unwrap();
    let ran = hook(&home, &[], session.payload("SessionStart").to_string().as_bytes());
    kill_process(daemon, Signal::CONT).unwrap();
    assert!(ran.stdout.is_empty() && ran.stderr.contains("gave up"), "{ran:?}");
    assert!(starved.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_store_gives_the_brief_of_what_it_has() {
    use rustix::process::{Resource, Rlimit, prlimit};

    let home = Home::new();
    // The daemon inherits this, and gets an error where it would have got a signal.
    let mut starter = std::process::Command::new("/bin/sh");
    starter.args(["-c", r#"trap '' XFSZ; exec "$0" list"#, BINARY]).env_clear();
    Ran::of(starter.env("HOME", &home.user).env("THREADLE_HOME", &home.data));
    let mut session = Session::new(&home, &home.project);
    session.turn(RULE).brief();
    let limit = Rlimit { current: Some(1 << 20), maximum: None };
    prlimit(home.daemon_pid().and_then(Pid::from_raw), Resource::Fsize, limit).unwrap();
    session.message("assistant", json!([{"type": "text", "text": noise(0, 3 * MIB)}]));
    let brief = session.brief();
    assert!(brief.contains(RULE) && brief.contains("could not be recorded"), "{brief}");
    assert_eq!(session.hook("session_before_compact"), "", "Pi is left to write its own");
    assert_eq!(finding(&home, "hooks")["status"], "problem");
}
