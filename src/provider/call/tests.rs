use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpListener};

use super::{http::retry_after, *};
use crate::config::ApiKey;

const APIS: [ModelApi; 3] = [ModelApi::Responses, ModelApi::Chat, ModelApi::Anthropic];
const WHOLE: usize = usize::MAX;

/// A reply with reasoning, text and two calls, and an event that no decoder knows.
fn sample(api: ModelApi) -> String {
    let call = |id| json!({"type": "function_call", "call_id": id, "name": "f", "arguments": "{}"});
    let chunk = |delta| json!({"choices": [{"delta": delta}]});
    let start =
        |i, block| json!({"type": "content_block_start", "index": i, "content_block": block});
    let delta = |i, delta| json!({"type": "content_block_delta", "index": i, "delta": delta});
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let events = match api {
        ModelApi::Responses => vec![
            json!({"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": "hm"}),
            done(
                json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "e"}),
            ),
            json!({"type": "response.output_text.delta", "delta": "naïve 🧵"}),
            done(json!({"type": "message", "role": "assistant", "content": "naïve 🧵"})),
            done(call("a")),
            done(call("b")),
            json!({"type": "response.completed", "response": {"usage": {"input_tokens": 7}}}),
        ],
        ModelApi::Chat => vec![
            chunk(json!({"reasoning_content": "hm"})),
            chunk(json!({"content": "naïve 🧵"})),
            chunk(
                json!({"tool_calls": [{"index": 0, "id": "a", "function": {"name": "f", "arguments": "{"}}]}),
            ),
            chunk(json!({"tool_calls": [{"index": 1, "id": "b", "function": {"name": "f"}}]})),
            chunk(json!({"tool_calls": [{"index": 0, "function": {"arguments": "}"}}]})),
            json!({"choices": [], "usage": {"prompt_tokens": 7}}),
        ],
        ModelApi::Anthropic => vec![
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 7}}}),
            start(0, json!({"type": "thinking", "thinking": ""})),
            delta(0, json!({"type": "thinking_delta", "thinking": "hm"})),
            delta(0, json!({"type": "signature_delta", "signature": "s"})),
            start(1, json!({"type": "text", "text": ""})),
            delta(1, json!({"type": "text_delta", "text": "naïve 🧵"})),
            start(2, json!({"type": "tool_use", "id": "a", "name": "f", "input": {}})),
            delta(2, json!({"type": "input_json_delta", "partial_json": "{\n}"})),
            start(3, json!({"type": "tool_use", "id": "b", "name": "f", "input": {}})),
            json!({"type": "message_stop"}),
        ],
    };
    let events: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let end = if api == ModelApi::Chat { "data: [DONE]\n\n" } else { "" };
    format!(": a comment\n\nevent: novel\ndata: {{\"type\":\"novel\"}}\n\n{events}{end}")
}

/// The reply and the text of its deltas.
fn read(api: ModelApi, stream: &[u8], size: usize) -> Result<(Reply, String), ModelError> {
    let mut text = String::new();
    let reply = read_in_pieces(api, stream, size, |delta| text.push_str(delta.text))?;
    Ok((reply, text))
}

#[test]
fn a_stream_reads_the_same_in_any_pieces_and_with_any_line_ends() {
    for api in APIS {
        let (whole, text) = read(api, sample(api).as_bytes(), WHOLE).unwrap();
        let items = whole.messages.iter().flat_map(|m| project(api.format(), m.as_str()).unwrap());
        assert_eq!((items.count(), text.as_str()), (4, "hmnaïve 🧵"), "{api}");
        assert_eq!(whole.usage.unwrap().input_tokens, 7);
        for (end, size) in
            ["\n", "\r\n", "\r"].into_iter().flat_map(|end| (1..9).map(move |n| (end, n)))
        {
            let stream = sample(api).replace('\n', end);
            let (reply, deltas) = read(api, stream.as_bytes(), size).unwrap();
            assert_eq!((&reply.messages, &deltas), (&whole.messages, &text));
        }
    }
}

#[test]
fn a_stream_that_ends_before_its_last_event_is_a_failure() {
    for api in APIS {
        let stream = sample(api);
        for length in 0..stream.trim_end().len() {
            let error = read(api, &stream.as_bytes()[..length], WHOLE).unwrap_err();
            assert_eq!((error.cause, error.retry), (Cause::Stream, Retry::Soon), "{api} {length}");
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 600,
        rng_seed: RngSeed::Fixed(29),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_damaged_stream_gives_an_error_or_messages_that_can_be_stored(
        api in prop::sample::select(&APIS[..]),
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..12_usize, prop_oneof![
                prop::collection::vec(any::<u8>(), 0..4),
                r#"null|\[\]|\{\}|-1|\\ud83d|18446744073709551615|"|\n\n|\ndata: |[a-z_]"#.prop_map(String::into_bytes),
            ]),
            1..4,
        ),
        size in 1..200_usize,
    ) {
        let mut stream = sample(api).into_bytes();
        for (at, removed, inserted) in edits {
            let at = at.index(stream.len());
            stream.splice(at..stream.len().min(at + removed), inserted);
        }
        for message in read(api, &stream, size).iter().flat_map(|(reply, _)| &reply.messages) {
            prop_assert!(!message.as_str().contains('\n'));
            prop_assert!(message.parse::<Value>().is_ok(), "{message}");
            prop_assert!(!project(api.format(), message.as_str()).unwrap().is_empty());
        }
    }
}

#[test]
fn an_event_may_span_lines() {
    let stream = b"\xef\xbb\xbfevent:error\ndata: 1\ndata:2\nid: 3\n\n\n";
    let error = read(ModelApi::Chat, stream, WHOLE).unwrap_err();
    assert!(error.to_string().ends_with(": 1\n2"), "{error}");
}

#[test]
fn a_byte_that_is_not_utf_8_becomes_a_replacement_character() {
    let stream = b"data: {\"choices\":[{\"delta\":{\"content\":\"a\xffb\"}}]}\n\ndata: [DONE]";
    assert_eq!(read(ModelApi::Chat, stream, 1).unwrap().1, "a\u{fffd}b");
}

#[test]
fn a_lone_surrogate_from_a_model_becomes_a_replacement_character() {
    let stream = sample(ModelApi::Chat).replace("🧵", r"\ud83d \ud83e\uddf5 \\ud83d");
    let (_, text) = read(ModelApi::Chat, stream.as_bytes(), WHOLE).unwrap();
    assert_eq!(text, "hmnaïve \u{fffd} 🧵 \\ud83d");
}

#[test]
fn errors_are_told_apart() {
    let openai =
        |code, message| json!({"error": {"type": "error", "code": code, "message": message}});
    let anthropic =
        |kind, message| json!({"type": "error", "error": {"type": kind, "message": message}});
    let invalid = |message| anthropic("invalid_request_error", message);
    let cases = [
        (Some(400), openai("context_length_exceeded", "no"), Cause::Overflow),
        (Some(400), openai("", "This model's maximum context length is 8 tokens"), Cause::Overflow),
        (None, json!({"type": "error", "code": "context_length_exceeded"}), Cause::Overflow),
        (Some(400), invalid("prompt is too long: 9 tokens > 8 maximum"), Cause::Overflow),
        (Some(400), invalid("input length and `max_tokens` exceed context limit"), Cause::Overflow),
        (Some(413), anthropic("request_too_large", "no"), Cause::Overflow),
        (Some(429), openai("rate_limit_exceeded", "maximum context length"), Cause::RateLimit),
        (None, openai("rate_limit_exceeded", "the prompt is too long"), Cause::RateLimit),
        (Some(429), json!({"error": {"type": "insufficient_quota"}}), Cause::Quota),
        (Some(529), anthropic("overloaded_error", "no"), Cause::Server),
        (None, anthropic("overloaded_error", "no"), Cause::Server),
        (Some(408), json!("late"), Cause::Server),
        (Some(401), openai("invalid_api_key", "no"), Cause::Unauthorized),
        (Some(400), openai("invalid_encrypted_content", "no"), Cause::RefusedReasoning),
        (Some(404), openai("", "Item with id 'rs_1' not found"), Cause::RefusedReasoning),
        (Some(400), invalid("block is bound to a different conversation"), Cause::RefusedReasoning),
        (Some(404), openai("model_not_found", "no"), Cause::BadRequest),
    ];
    for (status, body, cause) in cases {
        let error = ModelError::reported(status, &body.to_string());
        let passes = matches!(cause, Cause::RateLimit | Cause::Server);
        assert_eq!((error.cause, error.retry == Retry::Soon), (cause, passes), "{body}");
    }
}

#[test]
fn a_wait_is_read_in_each_of_its_forms() {
    assert_eq!(retry_after(Some("250"), Some("9")), Some(Duration::from_millis(250)));
    assert_eq!(retry_after(None, Some("1.5")), Some(Duration::from_millis(1500)));
    assert_eq!(retry_after(None, Some("Sun, 06 Nov 1994 08:49:37 GMT")), Some(Duration::ZERO));
    assert!(retry_after(None, Some("Fri, 01 Jan 2100 00:00:00 GMT")).unwrap() > MAX_WAIT);
    assert_eq!(retry_after(Some("-1"), None), None);
    assert_eq!(retry_after(None, Some("soon")), None);
}

fn config(url: &str, key: Option<&str>) -> ModelConfig {
    ModelConfig {
        url: url.into(),
        model: "m".into(),
        api: ModelApi::Chat,
        key: key.map(ApiKey::new),
    }
}

#[test]
fn only_a_loopback_url_needs_no_key() {
    for url in ["http://127.0.0.1:1/v1", "http://localhost/v1/", "https://[::1]/v1"] {
        assert!(Model::new(&config(url, None)).is_ok(), "{url}");
    }
    let refusal = |config| Model::new(&config).err().unwrap().to_string();
    assert!(refusal(config("https://localhost.invalid/v1", None)).contains("THREADLE_API_KEY"));
    assert!(refusal(config("localhost:80/v1", None)).contains("THREADLE_MODEL_URL"));
    assert!(!refusal(config("http://localhost/v1", Some("sec\nret"))).contains("sec"));
    assert!(!format!("{:?}", config("http://localhost/v1", Some("secret"))).contains("secret"));
}

#[tokio::test]
async fn a_model_that_falls_silent_times_out() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let config = config(&format!("http://{}/v1", listener.local_addr().unwrap()), None);
    let mut model = Model { patience: Duration::from_millis(200), ..Model::new(&config).unwrap() };
    let server = async {
        let (mut socket, _) = listener.accept().await.unwrap();
        socket.readable().await.unwrap();
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n: hello\n\n").await.unwrap();
        socket
    };
    let view = View::default();
    let call = async { model.reply(&context_of(&view), CallOptions::default(), &mut |_| {}).await };
    let (_socket, reply) = tokio::join!(server, call);
    assert!(reply.unwrap_err().to_string().contains("timed out"));
}

/// A Chat stream of these choices, with no `[DONE]`.
fn read_chat(choices: &[Value]) -> Result<Value, ModelError> {
    let event = |choice| format!("data: {}\n\n", json!({"choices": [choice]}));
    let stream: String = choices.iter().map(event).collect();
    Ok(read(ModelApi::Chat, stream.as_bytes(), WHOLE)?.0.messages[0].parse().unwrap())
}

#[test]
fn a_compatible_servers_ways_lose_nothing() {
    let detail = |members: Value| json!({"delta": {"reasoning_details": [members]}});
    let call = |id| json!({"delta": {"tool_calls": [{"index": 0, "id": id, "function": {"name": "f", "arguments": "{}"}}]}});
    let thought = json!({"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]});
    let message = read_chat(&[
        detail(json!({"type": "reasoning.text", "index": 0, "text": "a", "signature": null})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "b", "signature": "s"})),
        detail(json!({"type": "reasoning.encrypted", "index": 0, "data": "e"})),
        json!({"delta": {"content": [thought, {"type": "text", "text": "Hi"}]}}),
        call("a"),
        call("b"),
        json!({"finish_reason": "tool_calls"}),
    ])
    .unwrap();
    let details = json!([
        {"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"},
        {"type": "reasoning.encrypted", "index": 0, "data": "e"},
    ]);
    assert_eq!(message["reasoning_details"], details);
    assert_eq!([&message["reasoning_content"], &message["content"]], ["hm", "Hi"]);
    assert_eq!([0, 1].map(|at| &message["tool_calls"][at]["id"]), ["a", "b"]);
}

#[test]
fn a_reply_that_its_server_gave_up_on_is_no_answer() {
    for reason in ["error", "insufficient_system_resource"] {
        let error = read_chat(&[json!({"delta": {"content": "Half"}, "finish_reason": reason})])
            .unwrap_err();
        assert_eq!((error.cause, error.retry), (Cause::Server, Retry::Soon));
    }
    let stop =
        json!({"type": "message_delta", "delta": {"stop_reason": "schema_enforcement_failed"}});
    let stream = format!("data: {stop}\n\n{}", sample(ModelApi::Anthropic));
    let (reply, _) = read(ModelApi::Anthropic, stream.as_bytes(), WHOLE).unwrap();
    assert!(reply.messages.is_empty() && reply.cut_short.is_some());
}

#[test]
fn each_providers_wording_of_an_overflow_is_known() {
    let overflows = [
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
        "Input is too long for requested model.",
        "prompt too long; exceeded max context length by 12 tokens",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "Invalid request: Your request exceeded model token limit: 262144",
    ];
    let is_overflow = |message| {
        ModelError::reported(Some(400), &json!([{"error": {"message": message}}]).to_string())
            .is_overflow()
    };
    assert!(overflows.into_iter().all(is_overflow));
    assert!(!is_overflow("Too many tokens, please wait before trying again."));
}
