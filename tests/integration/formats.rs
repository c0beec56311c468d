//! Recording in a provider's format, and reading the context in any.

use crate::{
    api_rules::{self, FORMATS},
    harness::*,
};

pub const RESPONSES: &str = "openaiResponses";
pub const CHAT: &str = "openaiChat";
pub const ANTHROPIC: &str = "anthropic";

/// A thread, and the agent that records it.
pub struct Agent {
    pub connection: Connection,
    thread: String,
    _home: Home,
}

impl Agent {
    pub fn new() -> Self {
        let home = Home::new();
        let mut connection = home.connect();
        Self { thread: connection.start_thread(), connection, _home: home }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, mut params: Value) -> Value {
        params["threadId"] = json!(self.thread);
        self.connection.call(method, params)
    }

    #[track_caller]
    pub fn record(&mut self, format: &str, items: &Value) -> Value {
        self.call("turn/record", json!({"format": format, "items": items}))
    }

    /// The context's items, which the API must accept.
    #[track_caller]
    pub fn context(&mut self, format: &str) -> Value {
        let items = self.call("thread/context", json!({"format": format}))["items"].take();
        api_rules::check(format, &items);
        items
    }
}

pub fn says(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn thinking(signature: &str) -> Value {
    json!({"type": "thinking", "thinking": "hm", "signature": signature})
}

pub fn tool_use(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "f", "input": {"a": 1}})
}

pub fn tool_result(id: &str) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": format!("out {id}")})
}

pub fn reasoning() -> Value {
    json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"})
}

pub fn function_call(id: &str) -> Value {
    json!({"type": "function_call", "id": "fc_1", "call_id": id, "name": "f", "arguments": "{\n\"a\": 1}"})
}

pub fn function_output(id: &str) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": format!("out {id}")})
}

pub fn chat_calls(ids: &[&str]) -> Value {
    let call = |id| json!({"id": id, "type": "function", "function": {"name": "f", "arguments": "{\"a\":1}"}});
    json!({"role": "assistant", "content": null, "tool_calls": ids.iter().map(call).collect::<Value>()})
}

pub fn chat_result(id: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": format!("out {id}")})
}

/// A question, a call with this id, its result and an answer.
pub fn exchange(format: &str, id: &str) -> Value {
    let (question, answer) = (says("user", "Go"), says("assistant", "Done"));
    match format {
        RESPONSES => json!([question, reasoning(), function_call(id), function_output(id), answer]),
        CHAT => json!([question, chat_calls(&[id]), chat_result(id), answer]),
        _ => {
            let reply = says("assistant", [thinking("sealed"), tool_use(id)]);
            json!([question, reply, says("user", [tool_result(id)]), answer])
        }
    }
}

#[test]
fn messages_come_back_as_sent_and_read_as_items() {
    for format in [RESPONSES, CHAT, ANTHROPIC] {
        let mut agent = Agent::new();
        agent.record(format, &exchange(format, "c1"));
        assert_eq!(agent.context(format), exchange(format, "c1"));

        let items = agent.context("items");
        let call = items.as_array().unwrap().iter().find(|item| item["id"] == "c1").unwrap();
        assert_eq!((&call["status"], &call["arguments"]), (&json!("completed"), &json!({"a": 1})));
        assert_eq!(call["contentItems"], json!([{"type": "inputText", "text": "out c1"}]));
    }
}

#[test]
fn unknown_blocks_stay_and_cache_marks_go() {
    let history = |mark: Option<Value>| {
        let marked = |mut block: Value| {
            block
                .as_object_mut()
                .unwrap()
                .extend(mark.clone().map(|it| ("cache_control".into(), it)));
            block
        };
        let call =
            json!({"type": "tool_use", "id": "a", "name": "f", "input": {"cache_control": 1}});
        let result = json!({"type": "tool_result", "tool_use_id": "a", "content": [marked(text_block("1"))]});
        json!([
            says("user", [marked(text_block("Go"))]),
            says("assistant", [json!({"type": "novel", "text": 7}), marked(call)]),
            says("user", [marked(result)]),
        ])
    };
    let mut agent = Agent::new();
    agent.record(ANTHROPIC, &history(Some(json!({"type": "ephemeral"}))));
    assert_eq!(agent.context(ANTHROPIC), history(None));
    assert!(!agent.context(CHAT).to_string().contains("novel"));
}

#[test]
fn a_malformed_message_is_refused_with_its_field() {
    let mut agent = Agent::new();
    let cases = [
        (RESPONSES, json!({"type": "function_call", "name": "f", "arguments": "{}"}), "call_id"),
        (RESPONSES, says("user", [json!({"type": "input_text", "text": 1})]), "content[0].text"),
        (CHAT, says("wizard", "hi"), "role"),
        (CHAT, json!({"role": "assistant", "tool_calls": [{"id": "a"}]}), "tool_calls[0].function"),
        (ANTHROPIC, says("user", 7), "content"),
        (
            ANTHROPIC,
            says("assistant", [json!({"type": "tool_use", "id": "a", "name": "f", "input": "{}"})]),
            "input",
        ),
    ];
    for (format, message, field) in cases {
        let params = json!({"threadId": agent.thread, "format": format, "items": [says("user", "hi"), message]});
        let error = agent.connection.call_err("turn/record", params);
        assert!(text(&error["message"]).contains(field), "{error}");
        assert_eq!(error["data"]["kind"], "invalidParams");
    }
    assert_eq!(agent.context("items"), json!([]));
}

#[test]
fn sealed_reasoning_goes_only_to_its_own_api() {
    for recorded in [RESPONSES, ANTHROPIC] {
        let mut agent = Agent::new();
        agent.record(recorded, &exchange(recorded, "c1"));
        // It survives a trip through typed items too.
        let items = agent.context("items");
        agent.thread = agent.connection.start_thread();
        agent.record("items", &items);
        for format in [RESPONSES, CHAT, ANTHROPIC] {
            assert_eq!(agent.context(format).to_string().contains("sealed"), format == recorded);
        }
    }
}

#[test]
fn another_model_gets_neither_the_reasoning_nor_the_ids_linked_to_it() {
    let mut agent = Agent::new();
    agent.call("thread/settings/update", json!({"model": "first"}));
    agent.record(RESPONSES, &exchange(RESPONSES, "c1"));
    assert_eq!(agent.context(RESPONSES), exchange(RESPONSES, "c1"));
    agent.call("thread/settings/update", json!({"model": "second"}));
    let context = agent.context(RESPONSES);
    assert_eq!((&context[1]["call_id"], &context[1]["id"]), (&json!("c1"), &Value::Null));
}

#[test]
fn awkward_call_ids_are_mapped_stably_and_apart() {
    let long = "x".repeat(70);
    let mut agent = Agent::new();
    for id in ["a.b", "a:b", "a_b", "a_b", &long, &format!("{long}y")] {
        let before = [RESPONSES, CHAT, ANTHROPIC].map(|format| (format, agent.context(format)));
        agent.record(CHAT, &exchange(CHAT, id));
        for (format, before) in before {
            let now = agent.context(format);
            assert!(now.as_array().unwrap().starts_with(before.as_array().unwrap()));
            assert!(now.to_string().contains(&format!("out {id}")));
        }
    }
}

#[test]
fn reasoning_waits_for_the_item_that_follows_it() {
    let mut agent = Agent::new();
    let turn = agent.call("turn/open", json!({}))["turn"]["id"].take();
    let answer =
        json!({"id": "msg_1", "role": "assistant", "content": "Hm", "phase": "commentary"});
    let mut append = |items: Value| {
        agent.call("item/append", json!({"turnId": turn, "format": RESPONSES, "items": items}));
        agent.context(RESPONSES)
    };
    assert_eq!(append(json!([says("user", "Go"), reasoning()])), json!([says("user", "Go")]));
    assert_eq!(append(json!([answer])), json!([says("user", "Go"), reasoning(), answer]));
}

#[test]
fn a_missing_result_is_an_error_in_the_view_until_it_comes() {
    let mut agent = Agent::new();
    let turn = agent.call("turn/open", json!({}))["turn"]["id"].take();
    let items =
        [says("user", "Go"), chat_calls(&["a", "b"]), chat_result("b"), says("user", "Well?")];
    let seq =
        agent.call("item/append", json!({"turnId": turn, "format": CHAT, "items": items}))["seq"]
            .take();
    for format in FORMATS {
        assert!(agent.context(format).to_string().contains("has no result"));
        assert_eq!(
            agent.call("thread/context", json!({"format": format}))["pendingToolCalls"],
            json!(["a"])
        );
    }
    assert!(
        !agent.call("thread/read", json!({"includeTurns": true})).to_string().contains("no result")
    );

    agent.call("item/append", json!({"turnId": turn, "format": CHAT, "items": [chat_result("a")]}));
    let late = agent.call("thread/context", json!({"format": CHAT, "afterSeq": seq}));
    assert_eq!((&late["reset"], &late["pendingToolCalls"]), (&json!(true), &json!([])));
    assert_eq!(late["items"], json!([items[0], items[1], items[2], chat_result("a"), items[3]]));
}

#[test]
fn a_result_without_a_call_is_told_in_words() {
    let mut agent = Agent::new();
    let again = json!({"role": "tool", "tool_call_id": "a", "content": "twice"});
    agent.record(CHAT, &json!([chat_result("nobody"), chat_calls(&["a"]), chat_result("a")]));
    agent.record(CHAT, &json!([again]));
    for format in FORMATS {
        let context = agent.context(format).to_string();
        assert!(
            ["out nobody", "out a", "twice"].iter().all(|text| context.contains(text)),
            "{context}"
        );
    }
}

#[test]
fn chat_messages_that_the_api_would_refuse_are_mended() {
    let mut agent = Agent::new();
    agent.record(CHAT, &json!([{"role": "assistant", "content": null, "tool_calls": []}]));
    assert_eq!(agent.context(CHAT), json!([says("assistant", "")]));
}

#[test]
fn anthropic_results_come_first_and_together() {
    let mut agent = Agent::new();
    let calls = says("assistant", [text_block(" \n"), tool_use("a"), tool_use("b")]);
    let first = says("user", [text_block("Also"), tool_result("a")]);
    agent.record(
        ANTHROPIC,
        &json!([calls, first, says("user", [tool_result("b")]), says("user", "")]),
    );
    let mended = [
        says("assistant", [tool_use("a"), tool_use("b")]),
        says("user", [tool_result("a"), tool_result("b")]),
        says("user", [text_block("Also")]),
    ];
    assert_eq!(agent.context(ANTHROPIC).as_array().unwrap()[1..], mended);
}

#[test]
fn a_system_message_becomes_anthropics_system_prompt() {
    let mut agent = Agent::new();
    agent.record(CHAT, &json!([says("system", "Be brief"), says("user", "Go")]));
    let context = agent.call("thread/context", json!({"format": ANTHROPIC}));
    assert_eq!(context["instructions"], "Be brief");
    assert_eq!(context["items"], json!([says("user", [text_block("Go")])]));
}

#[test]
fn thinking_without_its_signature_is_not_replayed() {
    let mut agent = Agent::new();
    let redacted = json!({"type": "redacted_thinking", "data": "d"});
    let whole = says("assistant", [redacted, thinking("s"), text_block("One")]);
    let cut = says("assistant", [thinking(""), text_block("Two")]);
    let go = says("user", "Go");
    agent.record(ANTHROPIC, &json!([go, whole, go, cut]));
    assert_eq!(
        agent.context(ANTHROPIC),
        json!([go, whole, go, says("assistant", [text_block("Two")])])
    );
}

#[test]
fn thinking_is_stripped_once_what_came_before_it_changes() {
    let changes: [fn(&mut Agent); 3] = [
        |agent| {
            drop(
                agent.call("thread/compact", json!({"summary": "So far", "keepRecentTokens": 200})),
            )
        },
        |agent| drop(agent.call("thread/goal/set", json!({"objective": "Ship"}))),
        |agent| {
            let item = agent.context("items")[1]["id"].take();
            agent.call("item/redact", json!({"itemId": item, "text": "filler"}));
        },
    ];
    for change in changes {
        let mut agent = Agent::new();
        agent.record("items", &json!([user("Start"), agent_says(&"filler ".repeat(2000))]));
        agent.record(ANTHROPIC, &exchange(ANTHROPIC, "old"));
        change(&mut agent);
        agent.record(ANTHROPIC, &exchange(ANTHROPIC, "new"));
        let context = agent.context(ANTHROPIC);
        let messages = context.as_array().unwrap();
        assert!(messages.contains(&says("assistant", [tool_use("old")])), "{context:#}");
        assert!(messages.ends_with(exchange(ANTHROPIC, "new").as_array().unwrap()));
    }
}

#[test]
fn usage_is_read_in_each_apis_shape() {
    let mut agent = Agent::new();
    let reports = [
        (
            RESPONSES,
            json!({"input_tokens": 30, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 20}}),
        ),
        (
            CHAT,
            json!({"prompt_tokens": 30, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 20}}),
        ),
        (ANTHROPIC, json!({"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 20})),
    ];
    for (format, usage) in reports {
        let params = json!({"format": format, "items": [says("user", "Go")], "usage": usage});
        let usage = agent.call("turn/record", params)["turn"]["usage"].take();
        assert_eq!(
            [&usage["inputTokens"], &usage["cachedInputTokens"], &usage["totalTokens"]],
            [30, 20, 35]
        );
    }
}
