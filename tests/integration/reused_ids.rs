//! Providers that give many calls, or many messages, one id.

use std::collections::HashSet;

use crate::harness::*;

fn call(id: &str) -> Value {
    let function = json!({"name": "sh", "arguments": "{}"});
    json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
}

fn result(id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": text})
}

fn results(client: &mut Connection, thread: &str) -> Vec<String> {
    let context =
        client.call("thread/context", json!({"threadId": thread, "format": "openaiChat"}));
    let answers = list(&context["items"]).iter().filter(|message| message["role"] == "tool");
    let ids: HashSet<_> = answers.clone().map(|message| text(&message["tool_call_id"])).collect();
    assert_eq!(ids.len(), answers.clone().count(), "an id is sent twice: {context}");
    answers.map(|message| text(&message["content"])).collect()
}

fn append(client: &mut Connection, thread: &str, format: &str, message: &Value) -> Value {
    let params = json!({"threadId": thread, "turnId": "t", "format": format, "items": [message]});
    client.call("item/append", params)["itemIds"].take()
}

fn open(client: &mut Connection) -> String {
    let thread = client.start_thread();
    client.call("turn/open", json!({"threadId": thread, "turnId": "t"}));
    thread
}

#[test]
fn every_result_is_kept_and_a_retry_of_the_last_append_is_still_known() {
    let home = Home::new();
    let mut client = home.connect();
    let outputs = ["1 failed", "1 failed", "all passed"];
    for id in
        ["call_0", "functions.run_the_command:0", "__fake_id__", "call_Zq81XkP0vTt3LmN9aB4cD6eF"]
    {
        let messages: Vec<_> =
            outputs.iter().flat_map(|text| [call(id), result(id, text)]).collect();
        let thread = client.start_thread();
        let turn =
            json!({"threadId": thread, "turnId": "t", "format": "openaiChat", "items": messages});
        assert_eq!(client.call("turn/record", turn.clone()), client.call("turn/record", turn));
        assert_eq!(results(&mut client, &thread), outputs, "{id}");

        if !id.starts_with("call_Z") {
            let thread = open(&mut client);
            for message in &messages {
                let [first, again] =
                    [(); 2].map(|()| append(&mut client, &thread, "openaiChat", message));
                assert_eq!(first, again, "{id}");
            }
            assert_eq!(results(&mut client, &thread), outputs, "{id}");
        }
    }
}

#[test]
fn a_random_id_marks_a_retry_however_late_it_comes() {
    let home = Home::new();
    let mut client = home.connect();
    let (thread, id) = (open(&mut client), "call_Zq81XkP0vTt3LmN9aB4cD6eF");
    for message in [call(id), result(id, "once"), call(id), result(id, "once")] {
        append(&mut client, &thread, "openaiChat", &message);
    }
    assert_eq!(results(&mut client, &thread), ["once"]);
}

#[test]
fn parallel_calls_of_one_id_may_have_the_same_result() {
    let home = Home::new();
    let mut client = home.connect();
    let (thread, mut both) = (open(&mut client), call("call_0"));
    both["tool_calls"] = json!([both["tool_calls"][0], both["tool_calls"][0]]);
    for message in [both, result("call_0", "ok"), result("call_0", "ok")] {
        append(&mut client, &thread, "openaiChat", &message);
    }
    assert_eq!(results(&mut client, &thread), ["ok", "ok"]);
}

#[test]
fn messages_with_a_placeholder_for_an_id_are_all_kept() {
    let home = Home::new();
    let mut client = home.connect();
    let (thread, said) = (open(&mut client), ["Yes.", "No.", "Yes."]);
    for text in said {
        let content = json!([{"type": "output_text", "text": text}]);
        let message = json!({"type": "message", "id": "__fake_id__", "role": "assistant", "content": content});
        append(&mut client, &thread, "openaiResponses", &message);
    }
    assert_eq!(client.history(&thread), said);
}
