//! Forks, reverts and checkouts.

use crate::harness::*;

#[test]
fn a_fork_is_cut_at_a_turn_or_an_item() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a", "b", "c"]);
    for (point, history, last_status) in [
        (json!({}), "a?a.b?b.c?c.", "completed"),
        (json!({"lastTurnId": "b"}), "a?a.b?b.", "completed"),
        (json!({"beforeTurnId": "b"}), "a?a.", "completed"),
        (json!({"lastItemId": "b."}), "a?a.b?b.", "completed"),
        (json!({"lastItemId": "b?"}), "a?a.b?", "interrupted"),
    ] {
        let fork = client.fork_of(&thread, point);
        assert_eq!(client.history(&fork).concat(), history);
        let fork = client.whole(&fork);
        assert_eq!(
            (&fork["forkedFromId"], &list(&fork["turns"]).last().unwrap()["status"]),
            (&json!(thread), &json!(last_status))
        );
    }
    assert_eq!(
        client.refusal("thread/fork", json!({"threadId": thread, "lastTurnId": "z"})),
        "notFound"
    );
    assert_eq!(
        client.refusal(
            "thread/fork",
            json!({"threadId": thread, "lastTurnId": "a", "beforeTurnId": "b"})
        ),
        "invalidParams"
    );
}

#[test]
fn a_fork_of_a_fork_outlives_both_ancestors_and_sees_nothing_past_its_branch_points() {
    let home = Home::new();
    let mut client = home.connect();
    let root = client.thread_of(&["a", "root-only"]);
    let child = client.fork_of(&root, json!({"lastTurnId": "a"}));
    client.exchange(&child, "b");
    let grandchild = client.fork_of(&child, json!({}));
    client.exchange(&child, "child-only");
    let hidden = |client: &mut Connection| {
        ["root-only?", "child-only?"].map(|item| {
            client.refusal("item/read", json!({"threadId": grandchild, "itemId": item}))
        })
    };
    assert_eq!(hidden(&mut client), ["notFound"; 2]);
    for ancestor in [root, child] {
        client.call("thread/delete", json!({"threadId": ancestor}));
    }
    home.ok(&["vacuum"]);
    home.kill_daemon();

    let mut client = home.connect();
    assert_eq!(client.history(&grandchild).concat(), "a?a.b?b.");
    assert_eq!(hidden(&mut client), ["notFound"; 2]);
    assert!(
        home.files_holding("root-only").is_empty() && home.files_holding("child-only").is_empty()
    );
    home.ok(&["verify"]);
}

#[test]
fn a_large_item_is_stored_once_however_it_is_forked_and_compacted() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let image =
        json!({"type": "image", "url": format!("data:image/png;base64,{}", noise(0, 2 << 20))});
    client.call(
        "turn/record",
        json!({"threadId": thread, "items": [{"type": "userMessage", "content": [image]}]}),
    );
    let stored = || home.json(&["backup", "size"])["bytes"].as_u64().unwrap();
    let before = stored();
    for _ in 0..50 {
        let fork = client.fork_of(&thread, json!({"excludeTurns": true}));
        client.call("thread/compact/start", json!({"threadId": fork}));
        client.wait_for("turn/completed");
    }
    assert!(stored() < before + before / 10, "{} after {before}", stored());
}

#[test]
fn a_left_branch_stays_readable_and_can_be_checked_out_again() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a", "b"]);
    client.call(
        "item/annotate",
        json!({"threadId": thread, "itemId": "b?", "pinned": true, "label": "first try"}),
    );
    client.call("thread/revert", json!({"threadId": thread, "beforeTurnId": "b"}));
    assert_eq!(client.wait_for("thread/tree/changed")["threadId"], thread);
    client.exchange(&thread, "c");

    let read = client
        .call("item/read", json!({"threadId": thread, "itemId": "b?", "before": 5, "after": 5}));
    let around = |side: &str| list(&read[side]).iter().map(gist).collect::<String>();
    assert_eq!(
        (around("before"), around("after"), &read["label"]),
        ("a?a.".to_owned(), "b.".to_owned(), &json!("first try"))
    );
    let branches = |client: &mut Connection| -> Vec<_> {
        let tree = client.call("thread/tree", json!({"threadId": thread}));
        let describe = |branch: &Value| {
            format!(
                "{} {} {}",
                branch["branchPoint"]["itemId"], branch["lastItemId"], branch["active"]
            )
        };
        list(&tree["branches"]).iter().map(describe).collect()
    };
    assert_eq!(branches(&mut client), [r#"null "b." false"#, r#""a." "c." true"#]);

    client.call("thread/checkout", json!({"threadId": thread, "itemId": "b."}));
    assert_eq!(
        client.call("item/read", json!({"threadId": thread, "itemId": "b?"}))["pinned"],
        true
    );
    client.exchange(&thread, "d");
    assert_eq!(client.history(&thread).concat(), "a?a.b?b.d?d.");
    assert_eq!(branches(&mut client), [r#"null "d." true"#, r#""a." "c." false"#]);

    client.call("thread/checkout", json!({"threadId": thread, "beforeItemId": "a?"}));
    let emptied = client.whole(&thread);
    assert_eq!((&emptied["turns"], &emptied["preview"]), (&json!([]), &json!("")));
}

#[test]
fn a_branch_summary_tells_the_model_of_the_path_left_behind() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a", "Try the regex approach on the parser"]);
    let written = client.fork_of(&thread, json!({"lastTurnId": "a", "branchSummary": true}));
    assert!(client.context_gist(&written)[2].contains("Try the regex approach on the parser"));

    client.call(
        "thread/checkout",
        json!({"threadId": thread, "itemId": "a.", "branchSummary": "Regexes failed."}),
    );
    assert_eq!(client.context_gist(&thread), ["a?", "a.", "Regexes failed."]);
    assert_eq!(
        client.whole(&thread)["turns"][1]["items"][0]["fromItemId"],
        "Try the regex approach on the parser."
    );
}

#[test]
fn an_id_that_two_turns_share_needs_its_turn() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    for turn in ["a", "b"] {
        let item = json!({"type": "agentMessage", "id": "same", "text": turn});
        client.call("turn/record", json!({"threadId": thread, "turnId": turn, "items": [item]}));
    }
    let error = client.call_err("item/read", json!({"threadId": thread, "itemId": "same"}));
    assert!(text(&error["message"]).contains("ambiguous"), "{error}");
    assert_eq!(
        client.call("item/read", json!({"threadId": thread, "itemId": "same", "turnId": "a"}))["item"]
            ["text"],
        "a"
    );
}

#[test]
fn deleting_the_root_of_a_family_changes_its_shape() {
    let home = Home::new();
    let mut client = home.connect();
    let (alone, root) = (client.thread_of(&["a"]), client.thread_of(&["a"]));
    client.fork_of(&root, json!({}));
    client.wait_for("thread/tree/changed");
    for thread in [&alone, &root] {
        client.call("thread/delete", json!({"threadId": thread}));
    }
    assert_eq!(client.wait_for("thread/tree/changed")["threadId"], root);
}

#[test]
fn pins_and_labels_stay_through_a_fork_a_revert_and_a_checkout_that_ask_for_it() {
    let home = Home::new();
    let mut client = home.connect();
    for (method, point) in [
        ("thread/fork", json!({"lastItemId": "b."})),
        ("thread/revert", json!({"beforeTurnId": "c"})),
        ("thread/checkout", json!({"itemId": "b."})),
    ] {
        for keep in [false, true] {
            let thread = client.thread_of(&["a"]);
            client
                .call("item/annotate", json!({"threadId": thread, "itemId": "a?", "pinned": true}));
            client.exchange(&thread, "b");
            client.exchange(&thread, "c");
            for (item, pinned) in [("a?", false), ("a.", true), ("c.", true)] {
                let label = pinned.then_some("rule");
                client.call(
                    "item/annotate",
                    json!({"threadId": thread, "itemId": item, "pinned": pinned, "label": label}),
                );
            }
            let mut params = point.clone();
            (params["threadId"], params["keepPins"]) = (json!(thread), json!(keep));
            let moved = client.call(method, params)["thread"]["id"].take();
            let items = client.all_pages("thread/items/list", json!({"threadId": moved}));
            let pinned = items.iter().filter(|entry| entry["pinned"] == true);
            let pinned: Vec<_> =
                pinned.map(|entry| json!([entry["item"]["id"], entry["label"]])).collect();
            let expected = if keep { json!(["a.", "rule"]) } else { json!(["a?", null]) };
            assert_eq!(pinned, [expected], "{method}");
        }
    }
}

#[test]
fn a_call_that_ran_beside_another_keeps_its_result_in_a_fork_or_a_checkout_at_it() {
    let home = Home::new();
    let mut client = home.connect();
    let call =
        |id| json!({"type": "function_call", "call_id": id, "name": "sh", "arguments": "{}"});
    let output =
        |id| json!({"type": "function_call_output", "call_id": id, "output": format!("{id} ran")});
    let items = json!([{"role": "user", "content": "Go"}, call("a"), call("b"), call("c"), output("b"), output("a"), output("c")]);
    for (method, field) in [("thread/fork", "lastItemId"), ("thread/checkout", "itemId")] {
        let thread = client.start_thread();
        client.call(
            "turn/record",
            json!({"threadId": thread, "format": "openaiResponses", "items": items}),
        );
        let cut =
            client.call(method, json!({"threadId": thread, field: "b"}))["thread"]["id"].take();
        let context =
            client.call("thread/context", json!({"threadId": cut, "format": "openaiResponses"}));
        let outputs: Vec<_> =
            list(&context["items"]).iter().filter_map(|item| item["output"].as_str()).collect();
        assert_eq!(outputs, ["a ran", "b ran"], "{method}");
        assert_eq!(client.history(&text(&cut)).len(), 3);
    }
    home.ok(&["verify"]);
}

#[test]
fn an_item_is_read_by_its_short_reference_in_the_threads_that_have_it() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a", "a turn with a long id"]);
    let short = blake3::hash(b"ia turn with a long id.").to_hex()[..8].to_owned();
    let read = client.call("item/read", json!({"threadId": thread, "itemId": short}));
    assert_eq!(read["item"]["id"], "a turn with a long id.");
    let fork = client.fork_of(&thread, json!({"lastTurnId": "a"}));
    assert_eq!(client.refusal("item/read", json!({"threadId": fork, "itemId": short})), "notFound");
}
