//! The commands for people.

mod imported;

use std::{
    fs, io,
    process::{Command, Stdio},
};

use crate::harness::*;

/// A thread with a name, and a turn for each prompt.
fn thread_named(agent: &mut Connection, name: &str, prompts: &[&str]) -> String {
    let thread = agent.start_thread();
    agent.call("thread/name/set", json!({"threadId": thread, "name": name}));
    for prompt in prompts {
        let items = [user(prompt), agent_says("Done.")];
        agent.call("turn/record", json!({"threadId": thread, "items": items}));
    }
    thread
}

/// `output` with the short ids of `threads` as a row of A, of B, and so on, and with
/// one time for every time.
fn lettered(output: String, threads: &[&String]) -> String {
    let time = regex::Regex::new(r"20\d\d-\d\d-\d\d \d\d:\d\d").unwrap();
    let output = time.replace_all(&output, "2026-03-01 14:05").into_owned();
    threads.iter().zip('A'..).fold(output, |output, (id, letter)| {
        output.replace(*id, "ID").replace(&id[28..], &letter.to_string().repeat(8))
    })
}

#[test]
fn the_demo_takes_its_tour_and_leaves_nothing_behind() {
    let home = Home::new();
    let temporary = home.user.clone();
    let home = home.with_env("TMPDIR", &temporary);
    let tour = home.ok(&["demo"]);
    for step in ["1. Start", "2. Record", "3. Fork", "4. Compact", "5. Crash", "6. Resume"] {
        assert!(tour.contains(step), "{tour}");
    }
    for folder in [&temporary, &home.data] {
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    }
}

#[test]
fn list_aligns_the_threads_with_the_latest_first() {
    let home = Home::new();
    assert!(home.ok(&["list"]).contains("threadle import"));
    let mut agent = home.connect();
    let old = thread_named(&mut agent, "Old", &["one", "two"]);
    let new = thread_named(&mut agent, "New", &[]);
    insta::assert_snapshot!(lettered(home.ok(&["list"]), &[&old, &new]), @r"
    ID        UPDATED           TURNS  FROM  PROJECT  TITLE
    BBBBBBBB  2026-03-01 14:05      0  test  project  New
    AAAAAAAA  2026-03-01 14:05      2  test  project  Old
    ");
    assert_eq!(home.json(&["list", "Old"])["data"][0]["id"], old);
    assert_eq!(home.json(&["list", "-n", "1"])["data"].as_array().unwrap().len(), 1);
    home.fails(2, &["list", "-n", "0"]);
}

#[test]
fn show_prints_the_latest_thread_of_this_folder() {
    let home = Home::new();
    let mut agent = home.connect();
    let thread = thread_named(&mut agent, "Tests", &["first"]);
    let run = json!({"type": "commandExecution", "command": "make", "exitCode": 2, "aggregatedOutput": "1\n2\n3\n4\n5\n6"});
    let items = [user("Run it\nagain"), run];
    agent.call("turn/record", json!({"threadId": thread, "items": items, "status": "interrupted"}));
    agent.call("thread/start", json!({"cwd": "/elsewhere"}));

    let shown = home.ok(&["show", "--last", "1"]).replace(home.project.to_str().unwrap(), "FOLDER");
    insta::assert_snapshot!(lettered(shown, &[&thread]), @r"
    Tests
    ID  FOLDER
    2 turns · updated 2026-03-01 14:05 · from test

    ── turn 2 · 2026-03-01 14:05 · interrupted ──
         user  Run it
               again
          ran  make
               │ 1
               │ 2
               │ 3
               │ 4
               │ … 2 more lines
               exit code 2
    ");
    assert!(home.ok(&["show", "--full"]).contains("│ 6"));
    assert_eq!(home.json(&["show"])["thread"]["turns"][1]["items"][1]["command"], "make");
}

#[test]
fn a_thread_is_named_by_part_of_its_id_its_name_or_its_key() {
    let home = Home::new();
    let mut agent = home.connect();
    let keyed = text(&agent.call("thread/start", json!({"externalId": "pi:42"}))["thread"]["id"]);
    let named = thread_named(&mut agent, "Plans", &[]);
    agent.call("thread/archive", json!({"threadId": named}));
    for (name, id) in
        [("pi:42", &keyed), (&keyed[..34], &keyed), (&named[28..], &named), ("Plans", &named)]
    {
        assert_eq!(&home.json(&["show", name])["thread"]["id"], id.as_str(), "{name}");
    }
    let doubt = home.fails(1, &["show", &named[..2]]);
    assert!(doubt.contains(&keyed) && doubt.contains(&named), "{doubt}");
    assert!(home.fails(1, &["show", "nothing"]).contains("no thread matches `nothing`"));
}

#[test]
fn fork_makes_the_family_that_tree_draws() {
    let home = Home::new();
    let root = thread_named(&mut home.connect(), "Root", &["one", "two"]);
    let first_turn = text(&home.json(&["show", "Root"])["thread"]["turns"][0]["id"]);
    let fork = |args: &[&str]| text(&home.json(&[&["fork"], args].concat())["thread"]["id"]);
    let early = fork(&["Root", "--name", "Early", "--last-turn", &first_turn]);
    let deeper = fork(&["Early", "--name", "Deeper"]);
    let late = fork(&["Root", "--name", "Late"]);
    insta::assert_snapshot!(lettered(home.ok(&["tree", "Early"]), &[&root, &early, &deeper, &late]), @r"
    ○ AAAAAAAA  Root  2 turns, 2026-03-01 14:05
    ├─● BBBBBBBB  Early  1 turn, 2026-03-01 14:05
    │ └─○ CCCCCCCC  Deeper  1 turn, 2026-03-01 14:05
    └─○ DDDDDDDD  Late  2 turns, 2026-03-01 14:05
    ");
    home.fails(2, &["fork"]);
}

#[test]
fn tree_stops_indenting_a_long_chain_of_forks() {
    let home = Home::new();
    let mut agent = home.connect();
    let mut chain = vec![thread_named(&mut agent, "Root", &["one"])];
    for _ in 0..40 {
        chain.push(agent.fork_of(chain.last().unwrap(), json!({})));
    }
    let drawn = home.ok(&["tree", &chain[0]]);
    let lines: Vec<_> = drawn.lines().collect();
    let indent = |line: &&str| line.chars().position(|c| "○●".contains(c)).unwrap();
    assert_eq!((lines.len(), lines.iter().map(indent).max()), (41, Some(26)));
    assert!(lines[40].contains(&chain[40][28..]), "{drawn}");
    assert!(lines[40].ends_with(&format!("fork of {}", &chain[39][28..])), "{drawn}");
}

#[test]
fn show_says_when_work_lies_on_another_branch() {
    let home = Home::new();
    let mut agent = home.connect();
    let thread = thread_named(&mut agent, "Shed", &["Paint it", "Burn it"]);
    let fork = agent.fork_of(&thread, json!({}));
    agent.call("turn/record", json!({"threadId": fork, "items": [user("Sell it")]}));
    for whole in [&thread, &fork] {
        assert!(!home.ok(&["show", whole]).contains("branch"));
    }
    let last = agent.whole(&thread)["turns"][1]["id"].clone();
    agent.call("thread/revert", json!({"threadId": thread, "beforeTurnId": last}));
    let shown = home.ok(&["show", &thread]);
    assert!(shown.contains("on another branch") && !shown.contains("Burn it"), "{shown}");
    let advice: Vec<_> = shown.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    assert!(home.ok(&advice).contains("Branches of this thread"));
}

#[test]
fn compact_shrinks_the_context_unless_it_is_a_dry_run() {
    let home = Home::new();
    let mut agent = home.connect();
    let long = "A long prompt about the state of the build. ".repeat(200);
    let thread = thread_named(&mut agent, "Long", &["Begin", &long, &long, "End"]);
    let mut tokens =
        || agent.call("thread/context", json!({"threadId": thread}))["tokens"].as_u64();
    let before = tokens();
    assert!(home.ok(&["compact", "Long", "--dry-run"]).contains("Would compact"));
    assert_eq!(tokens(), before);
    home.ok(&["compact", "Long", "--target", "500", "--summary", "The build is fine."]);
    assert!(before > Some(500) && tokens() <= Some(500));
}

#[test]
fn delete_asks_first() {
    let home = Home::new();
    let mut agent = home.connect();
    thread_named(&mut agent, "One", &[]);
    thread_named(&mut agent, "Two", &[]);
    let answer = |text| {
        fs::write(home.scratch().join("answer"), text).unwrap();
        let answer = fs::File::open(home.scratch().join("answer")).unwrap();
        Ran::of(home.command(&["delete", "One"]).stdin(answer)).code
    };
    assert!(home.fails(1, &["delete", "One"]).contains("--yes"));
    home.fails(1, &["delete", "--yes", "One", "Three"]);
    assert_eq!((answer("n\n"), answer("y\n")), (1, 0));
    home.ok(&["delete", "--yes", "Two"]);
    assert_eq!(home.json(&["list"])["data"], json!([]));
}

#[test]
fn stored_control_sequences_never_reach_the_terminal() {
    let home = Home::new().with_env("CLICOLOR_FORCE", "1");
    let hostile = "a\x1b[2J\x1b]0;title\x07\u{9b}\rb";
    let thread = thread_named(&mut home.connect(), hostile, &[hostile]);
    for args in [&["list"][..], &["show"], &["tree"], &["show", "--json"], &["fork", &thread]] {
        let shown = home.ok(args);
        assert!(!shown.contains(['\x07', '\u{9b}', '\r']), "{shown:?}");
        assert!(!shown.contains("\x1b[2J") && !shown.contains("\x1b]"), "{shown:?}");
    }
    assert!(home.ok(&["list"]).contains("\x1b[33m"));
    assert!(!home.with_env("NO_COLOR", "1").ok(&["list"]).contains('\x1b'));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let home = Home::new();
    thread_named(&mut home.connect(), "One", &["one"]);
    for args in [&["show"][..], &["list", "--json"], &["completions", "zsh"]] {
        let (_, closed) = io::pipe().unwrap();
        let ran = Ran::of(home.command(args).stdout(Stdio::from(closed)));
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{args:?}");
    }
}

#[test]
fn completions_offer_nothing_hidden() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = home.ok(&["completions", shell]);
        for shown in ["restore-backup", "generate-ts", "no-daemon", "last-turn", "version"] {
            assert!(script.contains(shown), "{shell} lacks {shown}");
        }
        for hidden in ["detach", "regenerate", "strict-config"] {
            assert!(!script.contains(hidden), "{shell} offers {hidden}");
        }
    }
}

#[test]
fn a_backup_never_takes_the_place_of_a_pipe() {
    let home = Home::new();
    let pipe = home.scratch().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    assert!(home.fails(1, &["backup", pipe.to_str().unwrap()]).contains("choose another name"));
    assert!(!pipe.is_file());
}

#[test]
fn call_prints_a_result_or_explains_an_error() {
    let home = Home::new();
    let started =
        home.ok(&["call", "thread/start", r#"{"metadata": {"n": 12345678901234567890123}}"#]);
    assert!(started.contains(r#"{"n":12345678901234567890123}"#), "{started}");
    assert!(home.fails(1, &["call", "thread/read"]).contains("threadId"));
    assert!(home.fails(2, &["call", "thread/read", "{"]).contains("not valid JSON"));
}

#[test]
fn a_flag_wins_over_the_environment_and_that_over_the_file() {
    let home = Home::new();
    fs::write(home.data.join("config.toml"), "model_url = 'http://127.0.0.1:1/v1'\nmodel = 'file'")
        .unwrap();
    let model = |home: &Home, args: &[&str]| {
        Connection::stdio(&mut home.command(args)).initialized().call("thread/start", json!({}))["model"].take()
    };
    assert_eq!(model(&home, &["app-server"]), "file");
    let home = home.with_env("THREADLE_MODEL", "variable");
    assert_eq!(model(&home, &["app-server"]), "variable");
    assert_eq!(
        model(&home, &["-c", r#"model="flag""#, "app-server", "--config", "features.apps=false"]),
        "flag"
    );
}

#[test]
fn a_wrong_setting_is_named_and_a_secret_is_not_shown() {
    let home = Home::new();
    for (config, named) in [
        ("context_window = 'large'", "`context_window` in "),
        ("model_api = 'grpc'", "`chat`"),
        ("store = 'mysql://me:hunter2@db'", "postgres://"),
        ("api_key = 'hunter2'", "THREADLE_API_KEY"),
        ("\nstore = 'postgres://me:hunter2@db", "line 2"),
    ] {
        fs::write(home.data.join("config.toml"), config).unwrap();
        let complaint = home.fails(2, &["list"]);
        assert!(complaint.contains(named) && !complaint.contains("hunter2"), "{complaint}");
    }
    fs::write(home.data.join("config.toml"), "modle = 'x'").unwrap();
    assert!(home.run(&["list"]).stderr.contains("warning: `modle`"));
}
