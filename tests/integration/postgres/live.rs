//! Any node serves a live turn, and every node knows the tokens.

use super::node;
use crate::{
    harness::*,
    owners::{isolation, token_of},
};

const APPROVAL: &str = "item/commandExecution/requestApproval";
const DELTA: &str = "item/agentMessage/delta";

fn say(thread: &str, text: &str) -> Value {
    json!({"threadId": thread, "input": [{"type": "text", "text": text}]})
}

/// What an editor hears of the item `id`, until it is complete.
fn story_of(editor: &mut Connection, id: &str) -> Vec<String> {
    let mut heard = Vec::new();
    while heard.last().is_none_or(|last| last != "item/completed") {
        let message =
            editor.take(|it| it["params"]["itemId"] == id || it["params"]["item"]["id"] == id);
        heard.push(text(message["params"].get("delta").unwrap_or(&message["method"])));
    }
    heard
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn an_agent_on_one_node_serves_editors_on_two_others_and_one_is_killed() {
    let database = Database::new();
    let [a, b, c] = [(); 3].map(|()| node(&database.url));
    let (mut agent, mut first) = (a.connect(), b.connect());
    agent.call("agent/attach", json!({"name": "coder"}));
    // This node starts after the agent has attached.
    let mut second = c.connect();
    eventually("every node knows the agent", || {
        [&mut first, &mut second]
            .iter_mut()
            .all(|it| it.call("agent/list", json!({}))["data"][0]["name"] == "coder")
    });
    let thread = first.start_thread();
    second.call("thread/resume", json!({"threadId": thread}));
    first.drain();
    let request = first.request("turn/start", say(&thread, &"Go ".repeat(10_000)));
    let reply = first.receive();
    assert_eq!(reply["id"], request, "the reply comes before the turn's events");
    let (turn, (_, run)) = (reply["result"]["turn"]["id"].clone(), agent.asked("turn/run"));
    assert_eq!((&run["turnId"], text(&run["input"][0]["text"]).len()), (&turn, 30_000));

    let stream = |agent: &mut Connection, id: &str, deltas: &[&str]| {
        agent.notify("item/started", json!({"threadId": thread, "turnId": turn, "item": {"type": "agentMessage", "id": id, "text": ""}}));
        deltas.iter().for_each(|delta| {
            agent.notify(
                DELTA,
                json!({"threadId": thread, "turnId": turn, "itemId": id, "delta": delta}),
            )
        });
    };
    for id in ["one", "two", "three"] {
        stream(&mut agent, id, &["ha", "ha", "!"]);
        agent.call("item/append", json!({"threadId": thread, "turnId": turn, "items": [{"type": "agentMessage", "id": id, "text": "haha!"}]}));
        for editor in [&mut first, &mut second] {
            assert_eq!(story_of(editor, id), ["item/started", "ha", "ha", "!", "item/completed"]);
        }
    }

    let ask = |agent: &mut Connection, item: &str| {
        agent.request(
            APPROVAL,
            json!({"threadId": thread, "turnId": turn, "itemId": item, "command": "ls"}),
        )
    };
    let asked = ask(&mut agent, "x");
    let (unanswered, (id, _)) = (first.asked(APPROVAL).0, second.asked(APPROVAL));
    second.answer(&id, json!({"decision": "accept"}));
    assert_eq!(agent.reply(asked)["result"]["decision"], "accept");
    assert_eq!(first.wait_for("serverRequest/resolved")["requestId"], unanswered);
    assert_eq!(second.call("turn/start", say(&thread, "And more"))["turn"]["id"], turn);
    assert_eq!(agent.asked("turn/steer").1["input"][0]["text"], "And more");

    // The editor that began the turn loses its node, and comes back on the other.
    stream(&mut agent, "four", &["so ", "far"]);
    let asked = ask(&mut agent, "y");
    first.asked(APPROVAL);
    second.asked(APPROVAL);
    b.kill_daemon();
    let mut first = c.connect();
    first.call("thread/resume", json!({"threadId": thread, "excludeTurns": true}));
    assert_eq!(first.wait_for(DELTA)["delta"], "so far");
    let (id, _) = first.asked(APPROVAL);
    first.answer(&id, json!({"decision": "decline"}));
    assert_eq!(agent.reply(asked)["result"]["decision"], "decline");

    ask(&mut agent, "z");
    let (open, _) = second.asked(APPROVAL);
    a.kill_daemon();
    assert_eq!(second.wait_for("turn/completed")["turn"]["status"], "interrupted");
    second.take(|it| it["method"] == "serverRequest/resolved" && it["params"]["requestId"] == open);
    eventually("the agent is forgotten", || {
        second.call("agent/list", json!({}))["data"] == json!([])
    });
    assert_eq!(second.refusal("turn/start", say(&thread, "Again")), "noAgent");
    assert_eq!(second.history(&thread)[1..], ["haha!", "haha!", "haha!", "And more"]);
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn owners_agents_and_tokens_hold_across_nodes() {
    let database = Database::new();
    let nodes = [(); 2].map(|()| node(&database.url));
    let [here, there] = nodes.each_ref().map(|node| node.listen(&[]));
    isolation::two_owners_see_only_their_own([&here, &there]);

    let mut operator = here.connect();
    let [ann, bob] = ["ann", "bob"].map(|owner| token_of(&mut operator, owner, json!({})));
    let (mut agent, mut editor, mut bob) =
        (here.connect_with(&ann), there.connect_with(&ann), there.connect_with(&bob));
    agent.call("agent/attach", json!({"name": "anns"}));
    eventually("the other node knows the agent", || {
        editor.call("agent/list", json!({}))["data"] != json!([])
    });
    let (own, others) = (editor.start_thread(), bob.start_thread());
    assert_eq!(bob.refusal("turn/start", say(&others, "Go")), "noAgent");
    editor.call("turn/start", say(&own, "Go"));
    assert_eq!(agent.asked("turn/run").1["threadId"], own);

    // The other node has never loaded this one, and still knows whom to tell.
    let passing = agent.start_thread();
    agent.call("thread/delete", json!({"threadId": passing}));
    assert_eq!(editor.wait_for("thread/deleted")["threadId"], passing);
    assert!(!json!(bob.drain()).to_string().contains(&passing));

    let tokens = operator.call("token/list", json!({}));
    let name = &list(&tokens["data"]).iter().find(|token| token["owner"] == "ann").unwrap()["name"];
    operator.call("token/revoke", json!({"name": name}));
    while editor.receive_raw().is_some() {}
    assert_eq!(editor.close_code, Some(1008));
}
