//! Paging through a history in a provider's format.

use crate::{api_rules, formats::*, harness::*};

fn read(agent: &mut Agent, mut params: Value) -> Vec<Value> {
    let mut entries = Vec::new();
    loop {
        let page = agent.call("thread/messages/list", params.clone());
        entries.extend_from_slice(list(&page["data"]));
        if page["nextCursor"].is_null() {
            return entries;
        }
        params["cursor"] = page["nextCursor"].clone();
    }
}

fn messages(entries: &[Value]) -> Value {
    entries.iter().flat_map(|entry| list(&entry["messages"]).to_vec()).collect()
}

#[test]
fn pages_give_every_message_as_recorded_or_converted_even_after_a_compaction() {
    for format in [RESPONSES, CHAT, ANTHROPIC] {
        let mut agent = Agent::new();
        let turns =
            [exchange(format, "a"), json!([says("user", noise(1, 9000))]), exchange(format, "b")];
        turns.iter().for_each(|turn| drop(agent.record(format, turn)));
        agent.call(
            "thread/compact",
            json!({"summary": "Gone", "strategy": "provided", "keepRecentTokens": 1}),
        );
        assert_eq!(agent.call("thread/messages/list", json!({}))["compacted"], true);

        let forwards = read(&mut agent, json!({"format": format, "limit": 2}));
        assert_eq!(messages(&forwards), json!(turns.iter().flat_map(list).collect::<Vec<_>>()));
        let mut backwards =
            read(&mut agent, json!({"format": format, "limit": 3, "sortDirection": "desc"}));
        backwards.reverse();
        assert_eq!(backwards, forwards);
        for other in [RESPONSES, CHAT, ANTHROPIC] {
            let converted = messages(&read(&mut agent, json!({"format": other})));
            api_rules::check(other, &converted);
            assert!(converted.to_string().contains("out a"));
        }
    }
}

#[test]
fn a_checkout_takes_back_one_message_at_a_time() {
    let mut agent = Agent::new();
    agent.call("thread/inject_items", json!({"items": [says("developer", "Be brief")]}));
    agent.record(RESPONSES, &exchange(RESPONSES, "a"));
    let mut entries = read(&mut agent, json!({"format": RESPONSES}));
    assert_eq!((entries.len(), &entries[0]["turnId"]), (6, &Value::Null));
    while let Some(last) = entries.pop() {
        agent.call("thread/checkout", json!({"beforeMessageId": last["id"]}));
        assert_eq!(messages(&read(&mut agent, json!({"format": RESPONSES}))), messages(&entries));
    }
}
