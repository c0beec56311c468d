//! Messages that an API would refuse in the format that they were recorded in, or that hold more
//! than their items do.

use crate::{api_rules::FORMATS, formats::*, harness::*};

const PNG: &str = "data:image/png;base64,AAAA";
const PDF: &str = "JVBERi0xLjQ=";

fn recorded(format: &str, items: Value) -> Agent {
    let mut agent = Agent::new();
    agent.record(format, &items);
    agent
}

/// The context in each format as text, once its API would accept it.
fn contexts(agent: &mut Agent) -> [String; 4] {
    FORMATS.map(|format| agent.context(format).to_string())
}

fn with(mut item: Value, name: &str, value: impl Into<Value>) -> Value {
    item[name] = value.into();
    item
}

/// Each built-in tool's call, and its output.
fn built_ins(long: &str) -> Vec<[Value; 2]> {
    let run = json!({"stdout": long, "stderr": "", "outcome": {"type": "exit", "exit_code": 0}});
    let shot = json!({"type": "computer_screenshot", "image_url": PNG});
    let patch = json!({"type": "create_file", "path": "a", "diff": long});
    let pairs = [
        (
            json!({"type": "shell_call", "action": {"commands": ["ls"]}}),
            json!({"type": "shell_call_output", "output": [run]}),
        ),
        (
            json!({"type": "apply_patch_call", "status": "completed", "operation": patch}),
            json!({"type": "apply_patch_call_output", "status": "completed", "output": long}),
        ),
        (
            json!({"type": "computer_call", "id": "cu_1", "action": {"type": "screenshot"}}),
            json!({"type": "computer_call_output", "output": shot}),
        ),
        (
            json!({"type": "local_shell_call", "id": "lsh_1", "action": {"command": ["ls"]}}),
            json!({"type": "local_shell_call_output", "output": long}),
        ),
        (
            json!({"type": "tool_search_call", "arguments": {"q": "a"}}),
            json!({"type": "tool_search_output", "tools": []}),
        ),
    ];
    let linked =
        |(n, (call, output))| [call, output].map(|half| with(half, "call_id", format!("c{n}")));
    pairs.into_iter().enumerate().map(linked).collect()
}

#[test]
fn a_built_in_call_is_pending_until_its_output_and_compaction_keeps_them_paired() {
    let mut agent = Agent::new();
    for [call, output] in built_ins(&"line of output ".repeat(300)) {
        agent.record(RESPONSES, &json!([says("user", "Go"), reasoning(), call]));
        let open = agent.call("thread/context", json!({}));
        assert_eq!(open["pendingToolCalls"], json!([call["call_id"]]));
        contexts(&mut agent);
        agent.record(RESPONSES, &json!([output]));
        assert!(list(&agent.context(RESPONSES)).ends_with(&[call, output]));
    }
    for target in [2500, 1200, 500] {
        agent.call("thread/compact", json!({"targetTokens": target, "keepRecentTokens": 50}));
        contexts(&mut agent);
    }
}

#[test]
fn cut_arguments_blank_results_illegal_names_and_repeated_ids_are_mended() {
    let bad = json!({"name": "multi_tool_use.parallel", "arguments": "{\"cut"});
    let mut chat = chat_calls(&["a", "a"]);
    chat["tool_calls"][0]["function"] = bad.clone();
    chat["tool_calls"][1]["function"]["arguments"] = json!("");
    let blank = with(chat_result("a"), "content", " ");
    let call = with(with(function_call("a"), "name", bad["name"].clone()), "arguments", "[1]");
    let error = with(with(tool_result("a"), "is_error", true), "content", json!([]));
    let uses = [with(tool_use("a"), "name", "a b"), tool_use("a")];
    let histories = [
        (CHAT, json!([says("user", "Go"), chat, blank, chat_result("a")])),
        (
            RESPONSES,
            json!([
                says("user", "Go"),
                call,
                function_call("a"),
                with(function_output("a"), "output", ""),
                function_output("a")
            ]),
        ),
        (
            ANTHROPIC,
            json!([
                says("user", "Go"),
                says("assistant", uses),
                says("user", [error, tool_result("a")])
            ]),
        ),
    ];
    for (format, items) in histories {
        let mut agent = recorded(format, items.clone());
        assert!(contexts(&mut agent).iter().all(|context| context.contains("out a")), "{format}");
        let page = agent.call("thread/messages/list", json!({"format": format}));
        let stored: Value =
            list(&page["data"]).iter().map(|it| it["messages"][0].clone()).collect();
        assert_eq!(stored, items, "only the view is mended");
    }
}

#[test]
fn an_errors_image_follows_the_results() {
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    let error = with(with(tool_result("a"), "is_error", true), "content", json!([image]));
    let mut agent = recorded(
        ANTHROPIC,
        json!([says("user", "Go"), says("assistant", [tool_use("a")]), says("user", [error])]),
    );
    assert_eq!(agent.context(ANTHROPIC)[2]["content"][1], image);
}

#[test]
fn an_image_of_a_type_that_the_apis_refuse_becomes_a_note() {
    let image = |url| json!({"type": "input_image", "image_url": url});
    let audio = json!({"type": "input_file", "file_id": "file-1"});
    let said = says("user", [image("data:image/heic;base64,AAAA"), image(PNG), audio]);
    let [_, responses, chat, anthropic] = contexts(&mut recorded(RESPONSES, json!([said])));
    assert!(responses.contains("file-1"), "the rest of the message stays");
    for context in [responses, chat, anthropic] {
        assert!(
            context.contains("[image]")
                && context.contains("image/png")
                && !context.contains("heic")
        );
    }
}

#[test]
fn the_oldest_screenshots_give_way_before_a_request_is_too_large() {
    let (mut agent, mut resets) = (Agent::new(), 0);
    let mut seq = agent.call("thread/context", json!({"format": CHAT}))["seq"].take();
    for n in 0..30 {
        let url = format!("data:image/png;base64,{n:04}{}", "A".repeat(1_200_000));
        let output = json!([{"type": "input_image", "image_url": url}]);
        let id = format!("c{n}");
        agent.record(
            RESPONSES,
            &json!([function_call(&id), with(function_output(&id), "output", output)]),
        );
        let mut news = agent.call("thread/context", json!({"format": CHAT, "afterSeq": seq}));
        resets += usize::from(news["reset"] == true);
        seq = news["seq"].take();
    }
    assert_eq!(resets, 2, "the start of the context seldom changes");
    for context in &contexts(&mut agent)[1..] {
        assert!(
            context.len() < 20_000_000
                && context.contains("0029AAAA")
                && context.contains("left out")
        );
    }
}

#[test]
fn masked_arguments_keep_what_the_model_wants_back() {
    let id = format!("call_1__thought__{}", "c2ln+/".repeat(20));
    let mut call = with(chat_calls(&[&id]), "reasoning_content", "I should write it");
    call["tool_calls"][0]["extra_content"] = json!({"google": {"thought_signature": "sig"}});
    call["tool_calls"][0]["function"]["arguments"] =
        json!(json!({"text": noise(1, 20_000)}).to_string());
    let mut agent = recorded(
        CHAT,
        json!([says("user", "Go"), call, chat_result(&id), says("assistant", "Done")]),
    );
    agent.record(CHAT, &json!([says("user", "More"), says("assistant", "Fine")]));
    agent.call("thread/compact", json!({"targetTokens": 1500, "keepRecentTokens": 10}));

    let sent = agent.call("thread/context", json!({"format": CHAT}))["items"][2].take();
    let masked = &sent["tool_calls"][0]["function"]["arguments"];
    assert!(text(masked).contains("masked"), "{sent}");
    call["tool_calls"][0]["function"]["arguments"] = masked.clone();
    assert_eq!(sent, call);
}

#[test]
fn encrypted_reasoning_needs_no_id() {
    let sealed = json!({"type": "reasoning", "summary": [], "encrypted_content": "sealed"});
    let items = json!([says("user", "Go"), sealed, function_call("a"), function_output("a")]);
    let context = recorded(RESPONSES, items).context(RESPONSES);
    assert_eq!((&context[1], &context[2]["id"]), (&sealed, &Value::Null));
}

#[test]
fn only_the_role_and_content_of_an_anthropic_response_go_back() {
    let reply = says("assistant", [text_block("Hi")]);
    let items = json!([says("user", "Go"), with(reply.clone(), "diagnostics", json!({}))]);
    assert_eq!(recorded(ANTHROPIC, items).context(ANTHROPIC)[1], reply);
}

#[test]
fn a_pdf_goes_to_every_api() {
    let url = format!("data:application/pdf;base64,{PDF}");
    let document = json!({"type": "document", "title": "a.pdf", "source": {"type": "base64", "media_type": "application/pdf", "data": PDF}});
    let in_result = with(tool_result("b"), "content", json!([document]));
    let histories = [
        (
            RESPONSES,
            json!([says(
                "user",
                [json!({"type": "input_file", "filename": "a.pdf", "file_data": url})]
            )]),
        ),
        (
            CHAT,
            json!([says(
                "user",
                [json!({"type": "file", "file": {"filename": "a.pdf", "file_data": url}})]
            )]),
        ),
        (ANTHROPIC, json!([says("user", [document])])),
        (
            ANTHROPIC,
            json!([
                says("user", "Go"),
                says("assistant", [tool_use("a"), tool_use("b")]),
                says("user", [tool_result("a"), in_result])
            ]),
        ),
    ];
    for (format, items) in histories {
        for context in &contexts(&mut recorded(format, items))[1..] {
            assert!(context.matches(PDF).count() == 1 && context.contains("a.pdf"), "{context}");
        }
    }
}

#[test]
fn search_results_and_anthropics_summaries_reach_other_apis() {
    let found = json!({"type": "search_result", "title": "T", "source": "s", "content": [text_block("FOUND")]});
    let summary = json!({"type": "compaction", "content": "EARLIER"});
    let items = json!([says("user", [found]), says("assistant", [summary, text_block("Hi")])]);
    for context in &contexts(&mut recorded(ANTHROPIC, items))[1..] {
        assert!(context.contains("FOUND") && context.contains("EARLIER"), "{context}");
    }
}

#[test]
fn what_the_sdks_types_allow_is_stored() {
    let result = |status, said| {
        says("user", [with(with(tool_result("a"), "status", status), "content", said)])
    };
    let mut agent = recorded(
        ANTHROPIC,
        json!([
            says("user", "Go"),
            says("assistant", [tool_use("a")]),
            result("running", "STARTED")
        ]),
    );
    let running = agent.call("thread/context", json!({"format": CHAT}));
    assert!(running["pendingToolCalls"] == json!([]) && running.to_string().contains("STARTED"));
    agent.record(ANTHROPIC, &json!([result("failed", "ENDED")]));
    assert!(contexts(&mut agent).iter().all(|context| context.contains("ENDED")));
    assert_eq!(agent.context("items")[1]["status"], "failed");

    let audio =
        says("user", [json!({"type": "input_audio", "audio_url": "https://example.com/a.mp3"})]);
    let unprompted = json!({"type": "function_call_output", "name": "timer", "output": "RANG"});
    let failed = with(function_output("a"), "status", "failed");
    let mut agent = recorded(
        RESPONSES,
        json!([audio, json!({"id": "msg_1"}), unprompted, function_call("a"), failed]),
    );
    let context = agent.call("thread/context", json!({"format": RESPONSES}))["items"].take();
    assert_eq!((&context[0], &context[1]), (&audio, &json!({"id": "msg_1"})));
    assert!(context.to_string().contains("RANG"));
    assert_eq!(list(&agent.context("items")).last().unwrap()["status"], "failed");
}

#[test]
fn a_providers_item_without_its_format_gets_a_warning_that_names_it() {
    let mut agent = Agent::new();
    agent.call("turn/record", json!({"items": [function_call("a")]}));
    let warning = text(&agent.connection.wait_for("warning")["message"]);
    assert!(warning.contains("items[0]") && warning.contains(RESPONSES), "{warning}");
}
