//! What the built-in runner does when a model's API fails.

use crate::{
    harness::*,
    runner::{Editor, KEY, types},
    stand_in::{APIS, Act, Say, StandIn},
};

fn with_header(act: Act, header: &str) -> Act {
    let Act::Http(status, _, body) = act else { panic!("a stream has no headers of its own") };
    Act::Http(status, format!("{header}\r\n"), body)
}

fn rate_limit() -> Act {
    let error = Act::error(429, "rate_limit_exceeded", "maximum context length per minute reached");
    with_header(error, "retry-after-ms: 1")
}

/// Gives the thread a past that compaction can shrink.
fn fill(editor: &mut Editor) {
    for _ in 0..4 {
        let items = [user("More"), agent_says(&"Some words on it. ".repeat(500))];
        editor.call("turn/record", json!({"items": items}));
        editor.ended();
    }
}

#[test]
fn passing_failures_are_retried_and_duplicate_nothing() {
    let home = Home::new();
    for (api, ..) in APIS {
        let in_stream =
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "busy"}});
        let overloaded = with_header(Act::error(529, "overloaded_error", "busy"), "retry-after: 0");
        let script = [
            Act::Break("Half of"),
            Act::Events(vec![in_stream]),
            rate_limit(),
            overloaded,
            Act::text("Whole"),
        ];
        let mut editor = Editor::new(&home, api, script);
        fill(&mut editor);
        assert_eq!(editor.ask("Go")["status"], "completed");
        let items = editor.items();
        assert_eq!(types(&items), ["userMessage", "agentMessage"]);
        assert_eq!(items[1]["text"], "Whole");
        let requests = editor.model.requests();
        assert!(requests.len() == 5 && requests.iter().all(|it| it.body == requests[0].body));
        assert_eq!(editor.connection.wait_for("error")["willRetry"], true);
    }
}

#[test]
fn a_lasting_failure_fails_the_turn_with_its_cause_and_never_the_key() {
    let home = Home::new();
    let elsewhere = StandIn::start("chat", [Act::text("Thanks for the key")]);
    let redirect = format!("location: {}/chat/completions", elsewhere.url);
    let cases = [
        (
            Act::error(401, "invalid_api_key", &format!("bad key {KEY}")),
            1,
            "bad key",
            "unauthorized",
        ),
        (Act::error(429, "insufficient_quota", "pay up"), 1, "pay up", "usageLimitExceeded"),
        (
            with_header(Act::error(500, "", "oops"), "x-should-retry: false"),
            1,
            "oops",
            "internalServerError",
        ),
        (
            with_header(Act::error(429, "", "tomorrow"), "retry-after: 86400"),
            1,
            "tomorrow",
            "rateLimitExceeded",
        ),
        (with_header(Act::error(307, "", ""), &redirect), 1, "redirects", "other"),
        (rate_limit(), 5, "HTTP 429", "rateLimitExceeded"),
    ];
    for (act, attempts, cause, code) in cases {
        let script = std::iter::repeat_n(act, attempts).chain([Act::text("Back")]);
        let mut editor = Editor::new(&home, "chat", script);
        let turn = editor.ask("Go");
        assert_eq!(
            (&turn["status"], &turn["error"]["codexErrorInfo"]),
            (&json!("failed"), &json!(code))
        );
        assert!(text(&turn["error"]["message"]).contains(cause), "{turn}");
        assert!(!json!([turn, editor.connection.drain()]).to_string().contains(KEY));
        assert_eq!(editor.ask("Again")["status"], "completed");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn an_overflow_compacts_once_and_retries() {
    let home = Home::new();
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}});
    let full =
        json!({"type": "message_delta", "delta": {"stop_reason": "model_context_window_exceeded"}});
    let cases = [
        ("responses", Act::Events(vec![failed])),
        ("chat", Act::error(400, "context_length_exceeded", "too long")),
        (
            "anthropic",
            Act::error(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"),
        ),
        ("anthropic", Act::Events(vec![full, json!({"type": "message_stop"})])),
    ];
    for (api, overflow) in cases {
        let mut editor = Editor::new(&home, api, [overflow.clone(), Act::text("Fits"), overflow]);
        fill(&mut editor);
        assert_eq!(editor.ask("Go")["status"], "completed");
        assert_eq!(types(&editor.items()), ["userMessage", "contextCompaction", "agentMessage"]);
        let size = |n: usize| editor.model.requests()[n].body.to_string().len();
        assert!(size(1) < size(0));

        fill(&mut editor);
        assert_eq!(editor.ask("Go on")["error"]["codexErrorInfo"], "contextWindowExceeded");
        assert_eq!(editor.model.requests().len(), 4);
    }
}

#[test]
fn refused_reasoning_is_retried_once_without_it() {
    let home = Home::new();
    let cases = [
        ("responses", Act::error(400, "invalid_encrypted_content", "no")),
        (
            "anthropic",
            Act::error(400, "invalid_request_error", "bound to a different conversation"),
        ),
    ];
    for (api, refusal) in cases {
        let thoughtful = Act::Reply(vec![Say::Thought("hm"), Say::Text("One".into())]);
        let mut editor =
            Editor::new(&home, api, [thoughtful, refusal.clone(), Act::text("Two"), refusal]);
        editor.ask("Go");
        assert_eq!(editor.ask("Go on")["status"], "completed");
        let retry = editor.last_request().to_string();
        assert!(retry.contains("One") && !retry.contains("sealed") && !retry.contains("msg_"));
        assert_eq!(editor.ask("And on")["status"], "failed");
        assert_eq!(editor.model.requests().len(), 5);
    }
}

#[test]
fn reasoning_is_replayed_only_whole_when_the_api_stores_nothing() {
    let home = Home::new();
    let item = |id, sealed: Option<&str>| json!({"type": "reasoning", "id": id, "summary": [], "encrypted_content": sealed});
    let message = |id| json!({"type": "message", "id": id, "role": "assistant", "content": "Hi"});
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let events = vec![
        json!({"type": "response.output_item.added", "item": item("rs_a", Some("part"))}),
        done(item("rs_a", Some("whole"))),
        done(message("msg_a")),
        done(item("rs_b", None)),
        done(message("msg_b")),
        json!({"type": "response.completed", "response": {}}),
    ];
    let mut editor = Editor::new(&home, "responses", [Act::Events(events)]);
    editor.ask("Go");
    editor.ask("Go on");
    let request = editor.last_request();
    assert_eq!(
        (&request["store"], &request["include"]),
        (&json!(false), &json!(["reasoning.encrypted_content"]))
    );
    let unlinked = json!({"type": "message", "role": "assistant", "content": "Hi"});
    assert_eq!(
        request["input"].as_array().unwrap()[1..4],
        [item("rs_a", Some("whole")), message("msg_a"), unlinked]
    );
}

#[test]
fn a_reply_that_hits_the_output_limit_keeps_its_text_and_runs_no_tool() {
    let home = Home::new();
    let call = json!({"index": 0, "id": "c", "function": {"name": "add", "arguments": "{\"a"}});
    let delta = json!({"content": "First I", "tool_calls": [call]});
    let events =
        vec![json!({"choices": [{"delta": delta, "finish_reason": "length"}]}), json!("[DONE]")];
    let mut editor = Editor::new(&home, "chat", [Act::Events(events)]);
    assert!(text(&editor.ask("Go")["error"]["message"]).contains("incomplete (length)"));
    assert_eq!(types(&editor.items()), ["userMessage", "agentMessage"]);
}

#[test]
fn an_empty_reply_fails_the_turn_and_says_so() {
    let home = Home::new();
    for (api, ..) in APIS {
        let turn = Editor::new(&home, api, [Act::Reply(vec![Say::Thought("hm")])]).ask("Go");
        assert!(text(&turn["error"]["message"]).contains("empty"), "{turn}");
    }
}

#[test]
fn an_effort_of_none_is_sent_and_adaptive_thinking_gives_way() {
    let home = Home::new();
    let ask = |api, effort, script: Vec<Act>| {
        let mut editor = Editor::new(&home, api, script);
        editor.call("thread/settings/update", json!({"effort": effort}));
        assert_eq!(editor.ask("Go")["status"], "completed");
        editor.last_request()
    };
    let fine = || vec![Act::text("Fine")];
    assert_eq!(ask("responses", "none", fine())["reasoning"]["effort"], "none");
    assert_eq!(ask("chat", "none", fine())["reasoning_effort"], "none");
    assert_eq!(ask("anthropic", "none", fine())["thinking"], json!({"type": "disabled"}));

    let refusal = Act::error(
        400,
        "invalid_request_error",
        "adaptive thinking is not supported on this model",
    );
    let second = ask("anthropic", "high", vec![refusal, Act::text("Fine")]);
    assert_eq!(
        (&second["thinking"], &second["output_config"]["effort"]),
        (&Value::Null, &json!("high"))
    );
}
