//! Starting, listing, paging, filing and deleting threads.

use crate::harness::*;

fn listed(client: &mut Connection, mut filter: Value) -> Vec<String> {
    filter["limit"] = json!(2);
    client.all_pages("thread/list", filter).iter().map(|thread| text(&thread["id"])).collect()
}

#[test]
fn a_new_thread_is_announced_after_its_reply_and_survives_a_crash() {
    let home = Home::new();
    let mut client = home.connect();
    client.request("thread/start", json!({"metadata": {"team": "a"}, "cwd": "sub/../dir/"}));
    let thread = client.receive()["result"]["thread"].take();
    let started = client.receive();
    assert_eq!(started["method"], "thread/started");
    assert_eq!(
        (&started["params"]["thread"], &started["params"]["reason"]),
        (&thread, &json!("start"))
    );
    assert!(text(&thread["cwd"]).ends_with("/dir") && !text(&thread["cwd"]).contains(".."));
    assert_eq!(thread["path"], format!("threadle://{}", text(&thread["id"])));

    home.kill_daemon();
    let resumed = home.connect().call("thread/resume", json!({"threadId": thread["id"]}));
    assert_eq!((&resumed["thread"], &resumed["model"]), (&thread, &json!("none")));
}

#[test]
fn an_external_id_gets_or_creates_even_in_a_race() {
    let home = Home::new();
    let mut clients: Vec<_> = (0..4).map(|_| home.connect()).collect();
    let start =
        |client: &mut Connection| client.request("thread/start", json!({"externalId": "job-7"}));
    let requests: Vec<_> = clients.iter_mut().map(start).collect();
    let mut ids: Vec<_> = clients
        .iter_mut()
        .zip(requests)
        .map(|(client, id)| text(&client.reply(id)["result"]["thread"]["id"]))
        .collect();
    ids.dedup();
    assert_eq!(listed(&mut clients[0], json!({})), ids);
    assert_eq!(listed(&mut clients[0], json!({"externalId": "job-7"})), ids);
}

#[test]
fn the_list_filters_and_orders() {
    let home = Home::new();
    let mut client = home.connect();
    let first = client.thread_of(&["Fix the parser"]);
    let mut start = |params| text(&client.call("thread/start", params)["thread"]["id"]);
    let child = start(json!({"parentThreadId": first, "metadata": {"team": "a", "size": 1}}));
    let grandchild = start(json!({"parentThreadId": child, "cwd": "/elsewhere"}));
    std::thread::sleep(std::time::Duration::from_millis(2));
    client.call("thread/name/set", json!({"threadId": child, "name": "  Helper "}));

    let (first, child, grandchild) = (&*first, &*child, &*grandchild);
    for (filter, expected) in [
        (json!({}), vec![grandchild, child, first]),
        (json!({"sortDirection": "asc"}), vec![first, child, grandchild]),
        (json!({"sortKey": "updated_at"}), vec![child, grandchild, first]),
        (json!({"cwd": "/elsewhere"}), vec![grandchild]),
        (json!({"parentThreadId": first}), vec![child]),
        (json!({"ancestorThreadId": first}), vec![grandchild, child]),
        (json!({"metadata": {"team": "a"}}), vec![child]),
        (json!({"metadata": {"team": "b"}}), vec![]),
        (json!({"searchTerm": "parser"}), vec![first]),
        (json!({"searchTerm": "Helper"}), vec![child]),
        (json!({"sourceKinds": ["cli", "vscode"]}), vec![first]),
        (json!({"archived": true}), vec![]),
    ] {
        assert_eq!(listed(&mut client, filter.clone()), expected, "{filter}");
    }
    assert_eq!(client.refusal("thread/list", json!({"cursor": "junk"})), "invalidParams");
}

#[test]
fn turns_and_items_page_in_both_directions() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a", "b", "c"]);
    let fork = client.fork_of(&thread, json!({}));
    client.exchange(&fork, "d");
    client.exchange(&fork, "e");

    let mut turns = |params: Value| -> Vec<_> {
        client.all_pages("thread/turns/list", params).iter().map(|turn| text(&turn["id"])).collect()
    };
    assert_eq!(turns(json!({"threadId": fork, "limit": 2})), ["e", "d", "c", "b", "a"]);
    assert_eq!(
        turns(json!({"threadId": fork, "limit": 2, "sortDirection": "asc", "itemsView": "full"})),
        ["a", "b", "c", "d", "e"]
    );
    let mut items = |params: Value| -> String {
        client
            .all_pages("thread/items/list", params)
            .iter()
            .map(|entry| gist(&entry["item"]))
            .collect()
    };
    assert_eq!(items(json!({"threadId": fork, "limit": 3})), "a?a.b?b.c?c.d?d.e?e.");
    assert_eq!(
        items(json!({"threadId": fork, "limit": 3, "sortDirection": "desc"})),
        "e.e?d.d?c.c?b.b?a.a?"
    );
    assert_eq!(items(json!({"threadId": fork, "turnId": "c"})), "c?c.");
    assert_eq!(items(json!({"threadId": fork, "turnId": "unknown"})), "");
    assert_eq!(
        items(json!({"threadId": fork, "cursor": {"type": "item", "itemId": "d?"}})),
        "d.e?e."
    );

    let page = client.call("thread/turns/list", json!({"threadId": fork, "limit": 1}));
    assert_eq!(list(&page["data"][0]["items"]).iter().map(gist).collect::<String>(), "e?e.");
    let cursor = &page["nextCursor"];
    assert_eq!(
        client.refusal("thread/turns/list", json!({"threadId": thread, "cursor": cursor})),
        "invalidParams"
    );
    client.call("thread/revert", json!({"threadId": fork, "beforeTurnId": "d"}));
    assert_eq!(
        client.refusal("thread/turns/list", json!({"threadId": fork, "cursor": cursor})),
        "conflict"
    );
}

#[test]
fn a_long_thread_reads_whole_and_in_order() {
    let home = Home::new();
    let mut client = home.connect();
    let ids: Vec<_> = (0..80).map(|turn| turn.to_string()).collect();
    let thread = client.thread_of(&ids.iter().map(String::as_str).collect::<Vec<_>>());
    let said: Vec<_> = ids.iter().flat_map(|id| [format!("{id}?"), format!("{id}.")]).collect();
    assert_eq!(client.history(&thread), said);
}

#[test]
fn a_page_ends_early_once_it_is_large() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    client.request("thread/unsubscribe", json!({"threadId": thread}));
    let large = agent_says(&"x".repeat(9 << 20));
    let turn = client.call("turn/open", json!({"threadId": thread}))["turn"]["id"].take();
    client.call(
        "item/append",
        json!({"threadId": thread, "turnId": turn, "items": [large, large, user("last")]}),
    );
    let page = client.call("thread/items/list", json!({"threadId": thread}));
    assert_eq!(list(&page["data"]).len(), 2);
    assert!(page["nextCursor"].is_string());
}

#[test]
fn an_archived_thread_reads_and_takes_no_turns() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a"]);
    client.call("turn/open", json!({"threadId": thread}));
    let id = json!({"threadId": thread});
    client.call("thread/archive", id.clone());
    assert_eq!(client.whole(&thread)["turns"][1]["status"], "interrupted");
    for method in ["thread/resume", "thread/fork", "thread/archive", "turn/open"] {
        assert_eq!(client.refusal(method, id.clone()), "archived");
    }
    assert_eq!(listed(&mut client, json!({"archived": true})), [&*thread]);
    assert!(listed(&mut client, json!({})).is_empty());

    client.call("thread/unarchive", id.clone());
    client.exchange(&thread, "b");
    client.call("thread/delete", id.clone());
    assert_eq!(client.wait_for("thread/deleted")["threadId"], thread);
    assert_eq!(client.refusal("thread/read", id), "notFound");
}

#[test]
fn a_fork_gets_the_goal_and_settings_of_its_branch_point() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    for (turn, objective) in [("a", "Ship it"), ("b", "Test it")] {
        client.call("thread/goal/set", json!({"threadId": thread, "objective": objective}));
        client.call("thread/settings/update", json!({"threadId": thread, "model": turn}));
        client.exchange(&thread, turn);
    }
    let fork = client.call("thread/fork", json!({"threadId": thread, "lastTurnId": "a"}));
    let id = json!({"threadId": fork["thread"]["id"]});
    let goal = client.call("thread/goal/get", id.clone())["goal"].take();
    assert_eq!(
        (&fork["model"], &goal["objective"], &goal["threadId"]),
        (&json!("a"), &json!("Ship it"), &id["threadId"])
    );
    assert_eq!(client.call("thread/goal/clear", id.clone())["cleared"], true);
    assert_eq!(client.call("thread/goal/get", id)["goal"], Value::Null);
    assert_eq!(
        client.call("thread/goal/get", json!({"threadId": thread}))["goal"]["objective"],
        "Test it"
    );
}

#[test]
fn a_live_list_hears_of_every_stored_change() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), home.connect());
    editor.call("thread/list/subscribe", json!({}));
    agent.call("thread/start", json!({"ephemeral": true}));
    let thread = agent.thread_of(&["a"]);
    agent
        .call("thread/metadata/update", json!({"threadId": thread, "gitInfo": {"branch": "main"}}));
    let updates: Vec<_> =
        (0..3).map(|_| editor.wait_for("thread/updated")["thread"].take()).collect();
    assert!(updates.iter().all(|update| update["id"] == thread));
    assert_eq!(
        (&updates[1]["preview"], &updates[2]["gitInfo"]["branch"]),
        (&json!("a?"), &json!("main"))
    );
}

#[test]
fn an_ephemeral_thread_reaches_no_file() {
    let home = Home::new();
    let mut client = home.connect();
    let stored = client.thread_of(&["stored-marker"]);
    let started = client.call("thread/start", json!({"ephemeral": true}))["thread"].take();
    assert_eq!(started["path"], Value::Null);
    let (thread, side) =
        (text(&started["id"]), client.fork_of(&stored, json!({"ephemeral": true})));
    let fork = client.fork_of(&thread, json!({}));
    for ephemeral in [&thread, &side, &fork] {
        client.exchange(ephemeral, "ephemeral-marker");
        client.call("thread/name/set", json!({"threadId": ephemeral, "name": "ephemeral-marker"}));
        assert_eq!(client.whole(ephemeral)["ephemeral"], true);
    }
    assert_eq!(listed(&mut client, json!({})), [&*stored]);
    assert!(!home.files_holding("stored-marker").is_empty());
    for marker in ["ephemeral-marker", &thread, &side] {
        assert_eq!(home.files_holding(marker), [""; 0].map(std::path::PathBuf::from));
    }

    client.call("thread/delete", json!({"threadId": stored}));
    client.call("store/vacuum", json!({}));
    assert_eq!(
        client.history(&side).concat(),
        "stored-marker?stored-marker.ephemeral-marker?ephemeral-marker."
    );
    home.kill_daemon();
    assert_eq!(home.connect().refusal("thread/read", json!({"threadId": thread})), "notFound");
}

#[test]
fn input_that_would_break_a_codex_client_is_refused_or_kept_from_it() {
    let home = Home::new();
    let mut client = home.connect();
    for (field, value) in [
        ("approvalPolicy", json!("onRequest")),
        ("sandboxPolicy", json!({"type": "banana"})),
        ("approvalsReviewer", json!("nobody")),
    ] {
        let error = client.call_err("thread/start", json!({field: value}));
        assert!(text(&error["message"]).starts_with(field), "{error}");
    }

    let thread = client.start_thread();
    let odd = json!([{"type": "input_text", "text": "hi"}]);
    let items = json!([{"type": "userMessage", "content": odd}, {"type": "imageGeneration"}]);
    let record = json!({"threadId": thread, "items": items});
    client.call("turn/record", record.clone());
    assert_eq!(client.whole(&thread)["turns"][0]["items"][0]["content"], odd);

    let mut codex = home.open().initialized_with(json!({}));
    let seen = codex.whole(&thread)["turns"][0]["items"].take();
    assert_eq!((list(&seen).len(), &seen[0]["result"]), (1, &json!("")));
    assert_eq!(codex.refusal("turn/record", record), "invalidParams");
    assert_eq!(
        codex.refusal("turn/start", json!({"threadId": thread, "input": odd})),
        "invalidParams"
    );
}

#[test]
fn usage_in_a_providers_shape_needs_its_format() {
    let home = Home::new();
    let mut client = home.connect();
    let (thread, usage) = (client.start_thread(), json!({"input_tokens": 5000}));
    let error =
        client.call_err("turn/record", json!({"threadId": thread, "items": [], "usage": usage}));
    assert!(text(&error["message"]).contains("inputTokens"), "{error}");
}
