//! The handshake, and what becomes of input that is odd or wrong.

use crate::harness::*;

/// Sends `line`, and gives the next reply.
fn reply_to(client: &mut Connection, line: impl AsRef<[u8]>) -> Value {
    client.send_raw(&[line.as_ref(), b"\n"].concat());
    client.take(|message| message.get("method").is_none())
}

#[test]
fn initialize_comes_first_and_once() {
    let home = Home::new();
    let mut client = home.open();
    let hello = json!({"clientInfo": {"name": "test", "version": "1"}});

    assert_eq!(client.call_err("thread/list", json!({}))["data"]["kind"], "notInitialized");
    assert!(text(&client.call_err("initialize", json!({}))["message"]).contains("clientInfo"));

    let server = client.call("initialize", hello.clone());
    assert!(text(&server["userAgent"]).starts_with("threadle/0.177.3 "));
    assert_eq!(server["threadleVersion"], env!("CARGO_PKG_VERSION"));
    assert_eq!(client.call_err("initialize", hello)["message"], "Already initialized");
}

#[test]
fn wrong_input_gets_its_cause_and_the_connection_goes_on() {
    let home = Home::new();
    let mut client = home.connect();
    let deep = format!(r#"{{"id":7,"method":"m","params":{}}}"#, "[".repeat(100_000));
    let read = |id| format!(r#"{{"id":7,"method":"thread/read","params":{{"threadId":{id}}}}}"#);
    let (number, not_uuid) = (read("5"), read(r#""x""#));
    let cases: [(&[u8], _, _, _); 14] = [
        (br#"{"id":7,"#, Value::Null, -32700, "malformed JSON"),
        (b"{\"id\":7,\"method\":\"\xff\"}", Value::Null, -32700, "UTF-8"),
        (b"\x04", Value::Null, -32700, "malformed JSON"),
        (b"42", Value::Null, -32600, "must be an object"),
        (b"[]", Value::Null, -32600, "empty"),
        (br#"{"id":{},"method":"m"}"#, Value::Null, -32600, "`id`"),
        (br#"{"id":7}"#, json!(7), -32600, "`method` is missing"),
        (br#"{"id":7,"method":1}"#, json!(7), -32600, "`method` must be a string"),
        (br#"{"id":7,"method":"m","jsonrpc":"1.0"}"#, json!(7), -32600, "`jsonrpc`"),
        (br#"{"id":7,"method":"thread/nope"}"#, json!(7), -32601, "thread/nope"),
        (br#"{"id":7,"method":"thread/read","params":[1]}"#, json!(7), -32602, "an object"),
        (number.as_bytes(), json!(7), -32602, "threadId"),
        (not_uuid.as_bytes(), json!(7), -32602, "not a UUID"),
        (deep.as_bytes(), json!(7), -32600, "nested"),
    ];
    for (line, id, code, cause) in cases {
        let reply = reply_to(&mut client, line);
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{reply}");
        assert!(text(&reply["error"]["message"]).contains(cause), "{reply}");
        assert!(reply["error"]["data"]["kind"].is_string(), "{reply}");
    }
    assert_eq!(client.close().code, 0);
}

#[test]
fn any_id_is_echoed_as_it_was_sent() {
    let home = Home::new();
    let mut client = home.connect();
    for id in ["0", "-4", "123456789012345678901234567890", r#""a\"b""#, r#""""#, "null"] {
        client.send_raw(format!("{{\"id\":{id},\"method\":\"account/read\"}}\n").as_bytes());
        let reply = client.receive_raw().unwrap();
        assert!(reply.starts_with(&format!(r#"{{"jsonrpc":"2.0","id":{id},"#)), "{reply}");
    }
}

#[test]
fn a_batch_is_answered_as_one_array_without_its_notifications() {
    let home = Home::new();
    let mut client = home.connect();
    client.send(&json!([{"method": "initialized"}]));
    let batch = json!([
        {"id": "a", "method": "account/read"},
        {"method": "initialized"},
        5,
        {"id": "b", "method": "nope"},
    ]);
    let replies = reply_to(&mut client, batch.to_string());
    let ids: Vec<_> = replies.as_array().unwrap().iter().map(|reply| &reply["id"]).collect();
    assert_eq!(ids, [&json!("a"), &Value::Null, &json!("b")]);
    assert_eq!(replies[2]["error"]["code"], -32601);
}

#[test]
fn a_websocket_speaks_the_same_envelope() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut client = listener.connect();
    assert_eq!(reply_to(&mut client, "{\n  \"id\": 7,\r\n  \"method\": \"nope\"\n}")["id"], 7);
    assert_eq!(reply_to(&mut client, "{\"id\": \"a\nb\"}")["error"]["code"], -32700);
}

#[test]
fn invalid_utf_8_in_a_text_frame_is_named_and_closes_the_websocket() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut client = listener.connect();
    assert_eq!(reply_to(&mut client, b"\"\xff\"")["error"]["code"], -32700);
    assert_eq!((client.receive_raw(), client.close_code), (None, Some(1007)));
}

#[test]
fn empty_params_may_take_any_form() {
    let home = Home::new();
    let mut client = home.connect();
    for params in ["", r#","params":null"#, r#","params":[]"#, r#","params":{}"#] {
        let reply = reply_to(&mut client, format!(r#"{{"id":7,"method":"thread/list"{params}}}"#));
        assert_eq!(reply["result"]["data"], json!([]), "{reply}");
    }
}

#[test]
fn a_request_with_no_id_runs_and_like_stray_messages_is_not_answered() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    client.notify("thread/name/set", json!({"threadId": thread, "name": "Unasked"}));
    client.notify("thread/nope", json!({}));
    client.answer(&json!(404), json!({}));
    assert_eq!(client.whole(&thread)["name"], "Unasked");
    assert!(client.drain().iter().all(|message| message["method"].is_string()));
}

#[test]
fn a_byte_order_mark_crlf_blank_lines_and_a_last_line_with_no_end_are_accepted() {
    let home = Home::new();
    let mut client = home.open();
    let hello =
        r#"{"id":1,"method":"initialize","params":{"clientInfo":{"name":"a","version":"1"}}}"#;
    client.send_raw(
        format!("\u{feff}{hello}\r\n\r\n \n{{\"id\":2,\"method\":\"thread/list\"}}").as_bytes(),
    );
    assert_eq!(client.close().code, 0);
    assert_eq!(client.receive()["id"], 1);
    assert_eq!(client.receive()["result"]["data"], json!([]));
    assert_eq!(client.receive_raw(), None);
}

#[test]
fn output_holds_no_line_break_and_no_lone_surrogate_whatever_was_stored() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut editor = listener.connect();
    let thread = editor.start_thread();
    let item = "{\r\n\"type\": \"agentMessage\",\n\"text\": \"a\u{2028}b\u{2029}\\ud83d\"\n}";
    let params = format!(r#"{{"threadId":"{thread}","items":[{item}]}}"#);
    reply_to(&mut editor, format!(r#"{{"id":"r","method":"turn/record","params":{params}}}"#));

    let mut agent = home.connect();
    agent.request("thread/read", json!({"threadId": thread, "includeTurns": true}));
    let line = agent.receive_raw().unwrap();
    assert!(!line.contains(['\r', '\u{2028}', '\u{2029}']), "{line}");
    let reply: Value = serde_json::from_str(&line).unwrap();
    assert_eq!(
        reply["result"]["thread"]["turns"][0]["items"][0]["text"],
        "a\u{2028}b\u{2029}\u{fffd}"
    );
}

#[test]
fn notifications_carry_their_time_and_can_be_opted_out_of() {
    let home = Home::new();
    let mut deaf =
        home.open().initialized_with(json!({"optOutNotificationMethods": ["thread/started"]}));
    let mut agent = home.connect();
    agent.start_thread();
    let started = agent.take(|message| message["method"] == "thread/started");
    assert!(started["emittedAtMs"].is_i64());
    assert!(deaf.drain().iter().all(|message| message["method"] != "thread/started"));
}
