//! An editor asks, and an attached agent answers.

use crate::harness::*;

const APPROVAL: &str = "item/commandExecution/requestApproval";

fn say(thread: &str, text: &str) -> Value {
    json!({"threadId": thread, "input": [{"type": "text", "text": text}]})
}

fn attach(home: &Home, offer: Value) -> Connection {
    let mut agent = home.connect();
    agent.call("agent/attach", offer);
    agent
}

/// Has the editor start a turn and the agent accept it. Gives `{threadId, turnId}`.
fn begin(editor: &mut Connection, agent: &mut Connection, thread: &str) -> Value {
    let turn = editor.call("turn/start", say(thread, "Go"))["turn"]["id"].take();
    let (id, run) = agent.asked("turn/run");
    assert_eq!((&run["turnId"], &run["input"][0]["text"]), (&turn, &json!("Go")));
    agent.answer(&id, json!({}));
    json!({"threadId": thread, "turnId": turn})
}

fn with(turn: &Value, members: Value) -> Value {
    let mut all = turn.clone();
    all.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    all
}

#[test]
fn with_no_agent_and_no_model_the_error_names_both_and_nothing_is_stored() {
    let home = Home::new();
    let mut editor = home.connect();
    let thread = editor.start_thread();
    let error = editor.call_err("turn/start", with(&say(&thread, "Hi"), json!({"model": "other"})));
    assert_eq!(error["data"]["kind"], "noAgent");
    assert!(
        ["agent/attach", "THREADLE_MODEL"].iter().all(|way| text(&error["message"]).contains(way))
    );
    assert_eq!(editor.whole(&thread)["seq"], 0);
}

#[test]
fn the_closest_agent_gets_the_turn() {
    let home = Home::new();
    let mut editor = home.connect();
    let mut start = |params| text(&editor.call("thread/start", params)["thread"]["id"]);
    let threads = [
        json!({"cwd": "/a/b"}),
        json!({"cwd": "/a/c"}),
        json!({"cwd": "/ab"}),
        json!({"cwd": "/a", "agent": "any"}),
    ]
    .map(&mut start);
    let offers = [
        json!({"name": "own", "threadId": threads[0]}),
        json!({"name": "folder", "cwd": "/a"}),
        json!({"name": "any"}),
    ];
    let mut agents = offers.map(|offer| attach(&home, offer));
    assert_eq!(list(&editor.call("agent/list", json!({}))["data"]).len(), 3);
    for (thread, agent) in threads.iter().zip([0, 1, 2, 2]) {
        begin(&mut editor, &mut agents[agent], thread);
    }
}

#[test]
fn a_message_is_stored_once_and_can_replace_a_turn() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), attach(&home, json!({"name": "a"})));
    let thread = editor.thread_of(&["a", "b"]);
    let edited = with(
        &say(&thread, "b, but better"),
        json!({"clientUserMessageId": "m", "beforeTurnId": "b"}),
    );
    let turn = editor.call("turn/start", edited.clone());
    assert_eq!(editor.call("turn/start", edited), turn);
    assert_eq!(editor.history(&thread), ["a?", "a.", "b, but better"]);
    assert_eq!(agent.drain().iter().filter(|message| message["method"] == "turn/run").count(), 1);
}

#[test]
fn the_agent_is_told_of_a_steer_and_an_interrupt() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), attach(&home, json!({"name": "a"})));
    let thread = editor.start_thread();
    let turn = begin(&mut editor, &mut agent, &thread);
    assert_eq!(
        editor.refusal("turn/steer", with(&say(&thread, "x"), json!({"expectedTurnId": "other"}))),
        "conflict"
    );
    editor
        .call("turn/steer", with(&say(&thread, "Left"), json!({"expectedTurnId": turn["turnId"]})));
    assert_eq!(editor.call("turn/start", say(&thread, "Right"))["turn"]["id"], turn["turnId"]);
    assert_eq!(
        [(); 2].map(|()| text(&agent.asked("turn/steer").1["input"][0]["text"])),
        ["Left", "Right"]
    );

    editor.call("turn/interrupt", turn.clone());
    assert_eq!(agent.asked("turn/interrupt").1, turn);
    assert_eq!(
        agent.refusal("item/append", with(&turn, json!({"items": [agent_says("late")]}))),
        "conflict"
    );
    assert_eq!(editor.history(&thread), ["Go", "Left", "Right"]);
}

#[test]
fn the_first_answer_to_an_approval_wins_and_a_late_joiner_is_asked_too() {
    let home = Home::new();
    let (mut first, mut late, mut agent) =
        (home.connect(), home.connect(), attach(&home, json!({"name": "a"})));
    let thread = first.start_thread();
    let turn = begin(&mut first, &mut agent, &thread);
    let asking = agent.request(APPROVAL, with(&turn, json!({"itemId": "c", "command": "rm x"})));
    let (id, _) = first.asked(APPROVAL);
    agent.call("item/append", with(&turn, json!({"items": [agent_says("while waiting")]})));

    let resumed = late.call("thread/resume", json!({"threadId": thread}));
    assert_eq!(resumed["thread"]["status"]["activeFlags"], json!(["waitingOnApproval"]));
    assert_eq!(late.asked(APPROVAL).0, id);
    late.answer(&id, json!({"decision": "decline"}));
    assert_eq!(first.wait_for("serverRequest/resolved")["requestId"], id);
    first.answer(&id, json!({"decision": "accept"}));
    assert_eq!(agent.reply(asking)["result"]["decision"], "decline");
}

#[test]
fn every_turn_gets_exactly_one_ending() {
    type Ending = fn(&mut Connection, &mut Option<Connection>, &Value);
    let endings: [(&str, Ending); 6] = [
        ("completed", |_, agent, turn| {
            drop(agent.as_mut().unwrap().call("turn/close", turn.clone()))
        }),
        ("interrupted", |_, agent, _| *agent = None),
        ("interrupted", |editor, _, turn| drop(editor.call("turn/interrupt", turn.clone()))),
        ("interrupted", |editor, _, turn| drop(editor.call("thread/archive", turn.clone()))),
        ("interrupted", |editor, _, turn| drop(editor.call("thread/delete", turn.clone()))),
        ("interrupted", |editor, _, turn| {
            drop(editor.call("thread/revert", with(turn, json!({"beforeTurnId": turn["turnId"]}))))
        }),
    ];
    let home = Home::new();
    let mut editor = home.connect();
    for (status, end) in endings {
        let thread = editor.start_thread();
        let mut agent = attach(&home, json!({"name": "a", "threadId": thread}));
        let turn = begin(&mut editor, &mut agent, &thread);
        agent.request(APPROVAL, with(&turn, json!({"itemId": "c"})));
        let (approval, _) = editor.asked(APPROVAL);
        let mut agent = Some(agent);
        end(&mut editor, &mut agent, &turn);
        assert_eq!(editor.wait_for("turn/completed")["turn"]["status"], status);
        assert_eq!(editor.wait_for("serverRequest/resolved")["requestId"], approval);
        drop(agent);
        eventually("the agent is gone", || {
            editor.call("agent/list", json!({}))["data"] == json!([])
        });
        assert!(editor.drain().iter().all(|message| message["method"] != "turn/completed"));
    }
}

#[test]
fn an_agent_that_refuses_a_turn_fails_it() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), attach(&home, json!({"name": "a"})));
    let thread = editor.start_thread();
    editor.call("turn/start", say(&thread, "Go"));
    let (id, _) = agent.asked("turn/run");
    agent.send(&json!({"id": id, "error": {"code": -32000, "message": "out of coffee"}}));
    let turn = editor.wait_for("turn/completed")["turn"].take();
    assert_eq!(turn["status"], "failed");
    assert!(text(&turn["error"]["message"]).contains("out of coffee"));
}

#[test]
fn only_the_owner_streams() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), attach(&home, json!({"name": "a"})));
    let thread = editor.start_thread();
    let turn = begin(&mut editor, &mut agent, &thread);
    editor
        .notify("item/agentMessage/delta", with(&turn, json!({"itemId": "m", "delta": "forged"})));
    assert!(text(&editor.wait_for("warning")["message"]).contains("another owner"));
    agent.notify("item/agentMessage/delta", with(&turn, json!({"itemId": "m", "delta": "real"})));
    assert_eq!(editor.wait_for("item/agentMessage/delta")["delta"], "real");
}
