//! What a redaction reaches.

use super::everything;
use crate::harness::*;

const SECRET: &str = "hunter2-Zq81xKp0vTT";

#[test]
fn a_redacted_secret_is_unreadable_at_once_and_in_no_file_after_a_vacuum() {
    for by_text in [true, false] {
        let home = Home::new();
        let mut client = home.connect();
        let thread = client.start_thread();
        let mut leak =
            user(&format!("Deploy it. The password is {SECRET} and you must never print it."));
        leak["id"] = json!("leak");
        client.call(
            "turn/record",
            json!({"threadId": thread, "items": [leak, agent_says(&"Fine. ".repeat(500))]}),
        );
        client.call(
            "thread/name/set",
            json!({"threadId": thread, "name": format!("Deploy it. The password is {SECRET}")}),
        );
        let fork = client.fork_of(&thread, json!({}));
        client.exchange(&fork, "later");
        let summary = json!({"threadId": fork, "summary": format!("Password: {SECRET}."), "keepRecentTokens": 0});
        assert!(client.call("thread/compact", summary)["compaction"].is_object());
        let seq = client.call("thread/context", json!({"threadId": fork}))["seq"].take();
        assert!(!home.files_holding(SECRET).is_empty());

        client.call(
            "item/redact",
            json!({"threadId": thread, "itemId": "leak", "text": by_text.then_some(SECRET)}),
        );
        assert_eq!(
            client.call("thread/context", json!({"threadId": fork, "afterSeq": seq}))["reset"],
            true
        );
        let expected = if by_text {
            "Deploy it. The password is [redacted] and you must never print it."
        } else {
            "[redacted]"
        };
        assert_eq!(client.history(&fork)[0], expected);
        assert!(!json!(everything(&home)).to_string().contains(SECRET));
        home.ok(&["vacuum"]);
        for trace in [SECRET, "zq81xkp0vtt"] {
            assert!(home.files_holding(trace).is_empty(), "{:?}", home.files_holding(trace));
        }
        home.ok(&["verify"]);
    }
}

#[test]
fn a_redaction_reaches_the_summaries_of_the_branch_that_held_the_item() {
    for text in [Some(SECRET), None] {
        let home = Home::new();
        let mut client = home.connect();
        let thread = client.thread_of(&["a"]);
        let mut leak = user(&format!("Never share {SECRET} with anyone."));
        leak["id"] = json!("leak");
        client.call("turn/record", json!({"threadId": thread, "items": [leak]}));
        let mut fork = |ephemeral| {
            let params = json!({"lastTurnId": "a", "branchSummary": true, "ephemeral": ephemeral});
            client.fork_of(&thread, params)
        };
        let (stored, ephemeral) = (fork(false), fork(true));
        let heir = client.fork_of(&stored, json!({}));
        let checkout = json!({"threadId": thread, "itemId": "a.", "branchSummary": true});
        client.call("thread/checkout", checkout);
        let knowing = |client: &mut Connection| {
            let knows = |id: &&String| {
                let context = client.call("thread/context", json!({"threadId": id}));
                json!([context, client.whole(id)]).to_string().contains(SECRET)
            };
            [&thread, &stored, &ephemeral, &heir].into_iter().filter(knows).count()
        };
        assert_eq!(knowing(&mut client), 4);

        client.call("item/redact", json!({"threadId": thread, "itemId": "leak", "text": text}));
        assert_eq!(knowing(&mut client), 0);
        assert_eq!(client.call("item/search", json!({"query": SECRET}))["data"], json!([]));
        home.ok(&["vacuum"]);
        assert!(home.files_holding(SECRET).is_empty());
    }
}

#[test]
fn redacting_one_item_of_a_message_leaves_the_others_and_a_valid_request() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let arguments = json!({"id": format!("\"{SECRET}\"")}).to_string();
    let call = |id, arguments: &str| json!({"id": id, "type": "function", "function": {"name": "login", "arguments": arguments}});
    let messages = json!([
        {"role": "user", "content": "Log in"},
        {"role": "assistant", "content": "Trying", "tool_calls": [call("one", &arguments), call("two", r#"{"user":"ann"}"#)]},
        {"role": "tool", "tool_call_id": "one", "content": format!("bad password {SECRET}")},
        {"role": "tool", "tool_call_id": "two", "content": "welcome"},
    ]);
    client.call(
        "turn/record",
        json!({"threadId": thread, "format": "openaiChat", "items": messages}),
    );
    assert_eq!(
        client.refusal(
            "item/redact",
            json!({"threadId": thread, "itemId": "two", "text": "not there"})
        ),
        "notFound"
    );
    client.call("item/redact", json!({"threadId": thread, "itemId": "one"}));
    let context = client
        .call("thread/context", json!({"threadId": thread, "format": "openaiChat"}))["items"]
        .take();
    assert!(!context.to_string().contains(SECRET), "{context}");
    assert_eq!(
        (&context[1]["content"], &context[1]["tool_calls"][1], &context[3]),
        (&json!("Trying"), &messages[1]["tool_calls"][1], &messages[3])
    );
    assert_eq!(context[2]["tool_call_id"], "one");
}
