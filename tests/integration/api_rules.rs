//! What each model API refuses, written from its documentation and not from the renderer.

use std::collections::HashSet;

use serde_json::Value;

/// Every format that a context can be read in.
pub const FORMATS: [&str; 4] = ["items", "openaiResponses", "openaiChat", "anthropic"];

type Verdict = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($why:tt)*) => {
        if !$condition {
            return Err(format!($($why)*));
        }
    };
}

/// Panics unless the API of `format` would accept `items`, a JSON array.
#[track_caller]
pub fn check(format: &str, items: &Value) {
    if let Err(why) = verdict(format, items) {
        panic!("not a valid {format} request: {why}\n{items:#}");
    }
}

fn verdict(format: &str, items: &Value) -> Verdict {
    require!(items.is_array(), "not a list");
    require!(format == "items" || has_only_known_images(items), "an image of an unknown type");
    match format {
        "items" => typed(list(items)),
        "openaiResponses" => responses(list(items)),
        "openaiChat" => chat(list(items)),
        "anthropic" => anthropic(list(items)),
        _ => Err("no such format".into()),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_plain(value: &Value) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    (1..=64).contains(&text(value).len()) && text(value).chars().all(plain)
}

fn is_json_object(value: &Value) -> bool {
    serde_json::from_str::<Value>(text(value)).is_ok_and(|parsed| parsed.is_object())
}

fn says_something(content: &Value) -> bool {
    !text(content).trim().is_empty() || !list(content).is_empty()
}

/// Whether every inline image is of a type that the APIs take.
fn has_only_known_images(items: &Value) -> bool {
    let is_known =
        |rest: &str| ["png", "jpeg", "gif", "webp"].iter().any(|it| rest.starts_with(it));
    let json = items.to_string();
    ["\"data:image/", "\"media_type\":\"image/"]
        .iter()
        .all(|lead| json.split(lead).skip(1).all(is_known))
}

fn typed(items: &[Value]) -> Verdict {
    for item in items {
        require!(item["id"].is_string() && item["type"].is_string(), "no id or type: {item}");
        let is_call = text(&item["type"]).ends_with("Call") || item["type"] == "commandExecution";
        require!(!is_call || item["status"] != "inProgress", "a call has no result: {item}");
    }
    Ok(())
}

fn responses(items: &[Value]) -> Verdict {
    let mut open = HashSet::new();
    for (index, item) in items.iter().enumerate() {
        let (kind, call_id) = (item["type"].as_str().unwrap_or("message"), text(&item["call_id"]));
        let has_id = |prefix| is_plain(&item["id"]) && text(&item["id"]).starts_with(prefix);
        match kind {
            "message" => {
                require!(item["id"].is_null() || has_id("msg"), "bad id: {item}");
                require!(item["role"] == "assistant" || open.is_empty(), "no output for {open:?}");
                responses_message(item)?;
            }
            "reasoning" => {
                let is_whole =
                    has_id("rs") || (item["id"].is_null() && item["encrypted_content"].is_string());
                require!(is_whole && item["summary"].is_array(), "no id or summary: {item}");
                let next = items[index..].iter().find(|next| next["type"] != "reasoning");
                let follows = |next: &Value| {
                    next["role"] == "assistant" || text(&next["type"]).ends_with("_call")
                };
                require!(next.is_some_and(follows), "reasoning without its following item: {item}");
            }
            "function_call" | "custom_tool_call" => {
                let input = if kind == "function_call" { "arguments" } else { "input" };
                require!(
                    item["id"].is_null() || input == "input" || has_id("fc"),
                    "bad id: {item}"
                );
                require!((1..=64).contains(&call_id.len()), "bad call_id: {item}");
                require!(is_plain(&item["name"]) && item[input].is_string(), "bad call: {item}");
                require!(input == "input" || is_json_object(&item[input]), "bad arguments: {item}");
                require!(open.insert((format!("{kind}_output"), call_id)), "id in use: {item}");
            }
            "function_call_output" | "custom_tool_call_output" => {
                require!(open.remove(&(kind.to_owned(), call_id)), "no call for {item}");
                require!(says_something(&item["output"]), "bad output: {item}");
            }
            "shell_call" | "local_shell_call" | "apply_patch_call" | "computer_call"
            | "tool_search_call" => {
                let output = format!("{kind}_output").replace("search_call", "search");
                require!(open.insert((output, call_id)), "id in use: {item}");
            }
            _ if kind.ends_with("_output") => {
                require!(open.remove(&(kind.to_owned(), call_id)), "no call for {item}")
            }
            _ => {}
        }
    }
    require!(open.is_empty(), "no output for {open:?}");
    Ok(())
}

fn responses_message(item: &Value) -> Verdict {
    let allowed: &[&str] = match text(&item["role"]) {
        "assistant" => &["output_text", "refusal"],
        "user" | "system" | "developer" => &["input_text", "input_image", "input_file"],
        _ => return Err(format!("bad role: {item}")),
    };
    require!(item["content"].is_string() || item["content"].is_array(), "no content: {item}");
    let parts = list(&item["content"]);
    require!(parts.iter().all(|part| allowed.contains(&text(&part["type"]))), "bad part: {item}");
    Ok(())
}

fn chat(messages: &[Value]) -> Verdict {
    let mut open = HashSet::new();
    for message in messages {
        let has_content = message["content"].is_string() || !list(&message["content"]).is_empty();
        let calls = &message["tool_calls"];
        require!(has_content || calls.is_array(), "no content: {message}");
        let only_text = list(&message["content"]).iter().all(|part| part["type"] == "text");
        require!(only_text || message["role"] == "user", "only a user sends media: {message}");
        match text(&message["role"]) {
            "tool" => {
                require!(open.remove(text(&message["tool_call_id"])), "no call for {message}");
                require!(says_something(&message["content"]), "blank result: {message}");
            }
            "user" | "assistant" | "system" | "developer" => {
                require!(open.is_empty(), "{open:?} not answered before {message}");
            }
            _ => return Err(format!("bad role: {message}")),
        }
        require!(calls.is_null() || !list(calls).is_empty(), "empty tool_calls: {message}");
        for call in list(calls) {
            let (id, function) = (text(&call["id"]), &call["function"]);
            require!((1..=40).contains(&id.len()) && open.insert(id), "bad id: {call}");
            require!(call["type"] == "function" && is_plain(&function["name"]), "bad call: {call}");
            require!(is_json_object(&function["arguments"]), "bad arguments: {call}");
        }
    }
    require!(open.is_empty(), "{open:?} not answered");
    Ok(())
}

fn anthropic(messages: &[Value]) -> Verdict {
    require!(
        messages.first().is_none_or(|first| first["role"] == "user"),
        "starts without the user"
    );
    let (mut seen, mut open) = (HashSet::new(), HashSet::new());
    for (index, message) in messages.iter().enumerate() {
        let blocks = list(&message["content"]);
        require!(message.as_object().is_some_and(|it| it.len() == 2), "extra members: {message}");
        require!(
            !blocks.is_empty() || !text(&message["content"]).trim().is_empty(),
            "empty message"
        );
        let results = blocks.iter().take_while(|block| block["type"] == "tool_result").count();
        for result in &blocks[..results] {
            require!(message["role"] == "user", "a result from the assistant");
            require!(open.remove(text(&result["tool_use_id"])), "no call just before {result}");
            let is_text = list(&result["content"]).iter().all(|block| block["type"] == "text");
            let may_be_error = is_text && says_something(&result["content"]);
            require!(result["is_error"] != true || may_be_error, "bad error: {result}");
            list(&result["content"]).iter().try_for_each(anthropic_block)?;
        }
        require!(open.is_empty(), "{open:?} not answered first in the next message");
        for block in &blocks[results..] {
            anthropic_block(block)?;
            let from_model = block["type"] == "tool_use" || is_thinking(block);
            require!(!from_model || message["role"] == "assistant", "not the user's: {block}");
            if block["type"] == "tool_use" {
                let id = text(&block["id"]);
                require!(seen.insert(id) && open.insert(id), "repeated id {id}");
            }
        }
        require!(matches!(text(&message["role"]), "user" | "assistant"), "bad role: {message}");
        let goes_on = messages.get(index + 1).is_some_and(|next| next["role"] == "assistant");
        require!(goes_on || !blocks.last().is_some_and(is_thinking), "a reply ends in thinking");
    }
    require!(open.is_empty(), "{open:?} not answered");
    Ok(())
}

fn is_thinking(block: &Value) -> bool {
    text(&block["type"]).ends_with("thinking")
}

fn anthropic_block(block: &Value) -> Verdict {
    let is_valid = match text(&block["type"]) {
        "text" => !text(&block["text"]).trim().is_empty(),
        "thinking" => block["thinking"].is_string() && !text(&block["signature"]).is_empty(),
        "redacted_thinking" => !text(&block["data"]).is_empty(),
        "tool_use" => {
            is_plain(&block["id"]) && is_plain(&block["name"]) && block["input"].is_object()
        }
        "image" => block["source"]["type"].is_string(),
        "tool_result" | "" => false,
        _ => true,
    };
    require!(is_valid && block.get("cache_control").is_none(), "bad block: {block}");
    Ok(())
}

#[test]
fn the_rules_refuse_what_the_apis_refuse() {
    use serde_json::json;
    let user = json!({"role": "user", "content": "hi"});
    let says = |role, block| json!({"role": role, "content": [block]});
    let tool_use =
        says("assistant", json!({"type": "tool_use", "id": "a", "name": "f", "input": {}}));
    let result = says("user", json!({"type": "tool_result", "tool_use_id": "a"}));
    let refused = [
        ("items", json!([{"id": "a", "type": "dynamicToolCall", "status": "inProgress"}])),
        (
            "openaiResponses",
            json!([{"type": "function_call", "call_id": "a", "name": "f", "arguments": ""}]),
        ),
        (
            "openaiResponses",
            json!([{"type": "function_call_output", "call_id": "a", "output": ""}]),
        ),
        ("openaiResponses", json!([{"type": "reasoning", "id": "rs_1", "summary": []}, user])),
        ("openaiChat", json!([{"role": "assistant", "content": "", "tool_calls": []}])),
        ("openaiChat", json!([{"role": "tool", "tool_call_id": "a", "content": ""}])),
        ("anthropic", json!([user, tool_use, user, result])),
        ("anthropic", json!([user, tool_use, result, tool_use, result])),
        ("anthropic", json!([says("user", json!({"type": "text", "text": " "}))])),
        ("anthropic", json!([tool_use, result])),
    ];
    for (format, items) in refused {
        assert!(verdict(format, &items).is_err(), "{format} accepted {items}");
    }
    check("anthropic", &json!([user, tool_use, result]));
}
