//! A scripted model on a loopback port, which speaks any of the three APIs.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

/// Each API's name in settings, its format, and the member of a request that holds the context.
pub const APIS: [(&str, &str, &str); 3] = [
    ("responses", "openaiResponses", "input"),
    ("chat", "openaiChat", "messages"),
    ("anthropic", "anthropic", "messages"),
];

/// One thing that the model says.
#[derive(Clone)]
pub enum Say {
    Thought(&'static str),
    Text(String),
    /// A call's id, tool and arguments.
    Call(&'static str, &'static str, Value),
}

/// The answer to one request.
#[derive(Clone)]
pub enum Act {
    Reply(Vec<Say>),
    /// A stream of this text that ends without its last event.
    Break(&'static str),
    /// A stream of this text that stays open until the caller hangs up.
    Hang(&'static str),
    /// A stream of exactly these events.
    Events(Vec<Value>),
    /// A status, header lines and a body.
    Http(u16, String, Value),
}

impl Act {
    pub fn text(text: &str) -> Self {
        Self::Reply(vec![Say::Text(text.into())])
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        let error = json!({"type": code, "code": code, "message": message});
        Self::Http(status, String::new(), json!({"type": "error", "error": error}))
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    /// Which connection it came on, counting from 0.
    pub connection: usize,
}

#[derive(Default)]
struct State {
    script: VecDeque<Act>,
    requests: Vec<Request>,
}

pub struct StandIn {
    pub url: String,
    api: &'static str,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    /// Serves `script` in order, and then repeats its last act.
    pub fn start(api: &'static str, script: impl IntoIterator<Item = Act>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let script = script.into_iter().collect();
        let state = Arc::new(Mutex::new(State { script, requests: Vec::new() }));
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for (connection, socket) in listener.incoming().flatten().enumerate() {
                let state = Arc::clone(&shared);
                thread::spawn(move || while serve(api, &socket, connection, &state).is_some() {});
            }
        });
        Self { url, api, state }
    }

    /// The settings of a client process that uses this model.
    pub fn env(&self) -> [(&str, &str); 3] {
        [
            ("THREADLE_MODEL_URL", &self.url),
            ("THREADLE_MODEL_API", self.api),
            ("THREADLE_MODEL", "stand-in"),
        ]
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn serve(api: &str, mut socket: &TcpStream, connection: usize, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(socket);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        reader.read_line(&mut head).ok().filter(|read| *read > 0)?;
    }
    let head = head.to_lowercase();
    let length =
        head.lines().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?;
    let mut body = vec![0; length];
    reader.read_exact(&mut body).ok()?;
    let (act, count) = {
        let mut state = state.lock().unwrap();
        state.requests.push(Request {
            head,
            body: serde_json::from_slice(&body).unwrap(),
            connection,
        });
        let script = &mut state.script;
        (
            if script.len() > 1 { script.pop_front() } else { script.front().cloned() }?,
            state.requests.len(),
        )
    };
    let unfinished = |text: &str| {
        let mut events = events(api, &[Say::Text(text.into())], count);
        events.pop();
        sse(&events)
    };
    let stream = "content-type: text/event-stream\r\n".to_owned();
    let (status, headers, body, missing) = match act {
        Act::Reply(said) => (200, stream, sse(&events(api, &said, count)), 0),
        Act::Break(text) => (200, stream, unfinished(text), 0),
        Act::Hang(text) => (200, stream, unfinished(text), 1),
        Act::Events(events) => (200, stream, sse(&events), 0),
        Act::Http(status, headers, body) => (status, headers, body.to_string(), 0),
    };
    let length = body.len() + missing;
    let response =
        format!("HTTP/1.1 {status} -\r\n{headers}content-length: {length}\r\n\r\n{body}");
    socket.write_all(response.as_bytes()).ok()
}

fn sse(events: &[Value]) -> String {
    let event = |event: &Value| match (event.as_str(), event["type"].as_str()) {
        (Some(bare), _) => format!("data: {bare}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        _ => format!("data: {event}\n\n"),
    };
    events.iter().map(event).collect()
}

/// Every reply reports 100 tokens read and 10 written. Text comes a word at a time.
fn events(api: &str, said: &[Say], count: usize) -> Vec<Value> {
    let each = said.iter().enumerate();
    match api {
        "responses" => {
            let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
            let end = json!({"type": "response.completed", "response": {"usage": usage}});
            each.flat_map(|(i, say)| responses(&format!("{count}_{i}"), say)).chain([end]).collect()
        }
        "chat" => {
            let usage =
                json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}});
            let chunks = each.flat_map(|(i, say)| chat(i, say));
            let chunks = chunks.map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}));
            chunks.chain([usage, json!("[DONE]")]).collect()
        }
        _ => {
            let start =
                json!({"type": "message_start", "message": {"usage": {"input_tokens": 100}}});
            let usage =
                json!({"type": "message_delta", "delta": {}, "usage": {"output_tokens": 10}});
            let blocks = each.flat_map(|(i, say)| anthropic(i, say));
            [start]
                .into_iter()
                .chain(blocks)
                .chain([usage, json!({"type": "message_stop"})])
                .collect()
        }
    }
}

fn words(text: &str, event: impl Fn(&str) -> Value) -> Vec<Value> {
    text.split_inclusive([' ', ':']).map(event).collect()
}

fn responses(key: &str, say: &Say) -> Vec<Value> {
    let deltas = |kind, text| {
        words(text, |delta| json!({"type": format!("response.{kind}.delta"), "delta": delta}))
    };
    let (mut events, item) = match say {
        Say::Thought(text) => (
            deltas("reasoning_summary_text", text),
            json!({"type": "reasoning", "id": format!("rs_{key}"), "encrypted_content": "sealed",
                "summary": [{"type": "summary_text", "text": text}]}),
        ),
        Say::Text(text) => (
            deltas("output_text", text),
            json!({"type": "message", "id": format!("msg_{key}"), "role": "assistant",
                "content": [{"type": "output_text", "text": text, "annotations": []}]}),
        ),
        Say::Call(id, name, arguments) => (
            Vec::new(),
            json!({"type": "function_call", "id": format!("fc_{key}"), "call_id": id, "name": name,
                "arguments": arguments.to_string()}),
        ),
    };
    events.push(json!({"type": "response.output_item.done", "item": item}));
    events
}

fn chat(index: usize, say: &Say) -> Vec<Value> {
    match say {
        Say::Thought(text) => words(text, |word| json!({"reasoning_content": word})),
        Say::Text(text) => words(text, |word| json!({"content": word})),
        Say::Call(id, name, arguments) => {
            let first =
                json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name}}]});
            let piece =
                |it: &str| json!({"tool_calls": [{"index": index, "function": {"arguments": it}}]});
            [vec![first], words(&arguments.to_string(), piece)].concat()
        }
    }
}

fn anthropic(index: usize, say: &Say) -> Vec<Value> {
    let delta = |kind: &str, name: &str, text: &str| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, name: text}});
    let (block, deltas) = match say {
        Say::Thought(text) => {
            let thinking = words(text, |word| delta("thinking_delta", "thinking", word));
            let signature = vec![delta("signature_delta", "signature", "sealed")];
            (json!({"type": "thinking", "thinking": ""}), [thinking, signature].concat())
        }
        Say::Text(text) => (
            json!({"type": "text", "text": ""}),
            words(text, |word| delta("text_delta", "text", word)),
        ),
        Say::Call(id, name, arguments) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            words(&arguments.to_string(), |piece| delta("input_json_delta", "partial_json", piece)),
        ),
    };
    let start = json!({"type": "content_block_start", "index": index, "content_block": block});
    [vec![start], deltas, vec![json!({"type": "content_block_stop", "index": index})]].concat()
}
