//! Random histories in mixed formats, read back in every format.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{
    api_rules::{self, FORMATS},
    harness::*,
};

#[derive(Debug, Clone)]
enum Move {
    User(&'static str),
    /// A reply: whether it thinks first, what it says, and how many calls it makes.
    Reply(bool, &'static str, usize),
    /// Results for this many of the unanswered calls, newest first.
    Results(usize),
    /// A result that no call asked for.
    Stray,
    /// The turn ends, answered or not, and the next one is in this format.
    NextTurn(&'static str),
    /// The agent dies, and another takes the thread on.
    Crash,
    Fork,
    Compact,
    /// Removes the content of the item that is this far from the end.
    Redact(usize),
    /// The thread gets these instructions and this model.
    Settings(&'static str),
    /// A model call is reported to have used this many tokens.
    Usage(u64),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let text = || prop::sample::select(&["one", "two 🧵", "three", "", " \n"][..]);
    let one = prop_oneof![
        3 => text().prop_map(Move::User),
        6 => (any::<bool>(), text(), 0..4_usize).prop_map(|(a, b, c)| Move::Reply(a, b, c)),
        6 => (1..4_usize).prop_map(Move::Results),
        1 => Just(Move::Stray),
        3 => prop::sample::select(&FORMATS[..]).prop_map(Move::NextTurn),
        1 => Just(Move::Crash),
        1 => Just(Move::Fork),
        1 => Just(Move::Compact),
        1 => (0..4_usize).prop_map(Move::Redact),
        1 => prop::sample::select(&["a", "b"][..]).prop_map(Move::Settings),
        1 => (1..2000_u64).prop_map(Move::Usage),
    ];
    prop::collection::vec(one, 4..20)
}

pub fn reply(format: &str, key: usize, thinks: bool, text: &str, calls: &[String]) -> Vec<Value> {
    let parts = |thought: Value, said: Value, call: &dyn Fn(&String) -> Value| -> Vec<Value> {
        let lead = [thinks.then_some(thought), (text != "three").then_some(said)];
        lead.into_iter().flatten().chain(calls.iter().map(call)).collect()
    };
    match format {
        "items" => parts(
            json!({"type": "reasoning", "summary": ["hm"]}),
            agent_says(text),
            &|id| json!({"type": "commandExecution", "id": id, "command": "ls", "status": "inProgress"}),
        ),
        "openaiResponses" => parts(
            json!({"type": "reasoning", "id": format!("rs_{key}"), "summary": [], "encrypted_content": "e"}),
            json!({"type": "message", "id": format!("msg_{key}"), "role": "assistant", "content": text}),
            &|id| json!({"type": "function_call", "call_id": id, "name": "f", "arguments": "{\"cut"}),
        ),
        "openaiChat" => {
            let call = |id| json!({"id": id, "type": "function", "function": {"name": "f", "arguments": ""}});
            let calls: Value = calls.iter().map(call).collect();
            vec![json!({"role": "assistant", "content": text, "tool_calls": calls})]
        }
        _ => {
            let content = parts(
                json!({"type": "thinking", "thinking": "hm", "signature": "s"}),
                json!({"type": "text", "text": text}),
                &|id| json!({"type": "tool_use", "id": id, "name": "f", "input": {}}),
            );
            vec![json!({"role": "assistant", "content": content})]
        }
    }
}

pub fn results(format: &str, ids: &[String]) -> Vec<Value> {
    let out = format!("RESULT{}", " output".repeat(40));
    let result = |id| match format {
        "items" => {
            json!({"type": "commandExecution", "id": id, "command": "ls", "aggregatedOutput": out})
        }
        "openaiResponses" => json!({"type": "function_call_output", "call_id": id, "output": out}),
        "openaiChat" => json!({"role": "tool", "tool_call_id": id, "content": out}),
        _ => json!({"type": "tool_result", "tool_use_id": id, "content": out}),
    };
    let results: Vec<_> = ids.iter().map(result).collect();
    if format == "anthropic" { vec![json!({"role": "user", "content": results})] } else { results }
}

struct History<'a> {
    listener: &'a Listener,
    agent: Connection,
    thread: Value,
    turn: Value,
    format: &'static str,
    /// The turn's calls so far, and those of them that have no result.
    calls: usize,
    unanswered: Vec<String>,
    /// How many results the context must hold, until a compaction or redaction takes some.
    results: Option<usize>,
    /// The last context read in each format.
    contexts: [Value; 4],
}

impl History<'_> {
    fn call(&mut self, method: &str, mut params: Value) -> Value {
        params["threadId"] = self.thread.clone();
        self.agent.call(method, params)
    }

    fn open_turn(&mut self) {
        self.turn = self.call("turn/open", json!({}))["turn"]["id"].take();
        self.calls = 0;
        self.unanswered.clear();
    }

    fn append(&mut self, items: &[Value]) {
        if !items.is_empty() {
            self.call(
                "item/append",
                json!({"turnId": self.turn, "format": self.format, "items": items}),
            );
        }
    }

    fn answer(&mut self, ids: &[String]) {
        self.append(&results(self.format, ids));
        self.results = self.results.map(|count| count + ids.len());
    }

    /// Every turn uses the same ids again, and most of them suit only some APIs.
    fn next_call_id(&mut self) -> String {
        self.calls += 1;
        format!("{}{}", ["call_", "fn.a:", &"long".repeat(17)][self.calls % 3], self.calls)
    }

    fn play(&mut self, key: usize, next: &Move) {
        match *next {
            Move::User(text) if self.format == "items" => self.append(&[user(text)]),
            Move::User(text) => self.append(&[json!({"role": "user", "content": text})]),
            Move::Reply(thinks, text, count) => {
                let calls: Vec<_> = (0..count).map(|_| self.next_call_id()).collect();
                self.append(&reply(self.format, key, thinks, text, &calls));
                self.unanswered.extend(calls);
            }
            Move::Results(count) => {
                let ids: Vec<_> = (0..count).filter_map(|_| self.unanswered.pop()).collect();
                self.answer(&ids);
            }
            Move::Stray => self.answer(&[format!("stray{key}")]),
            Move::NextTurn(format) => {
                self.call("turn/close", json!({"turnId": self.turn}));
                self.format = format;
                self.open_turn();
            }
            Move::Crash => {
                self.agent = self.listener.connect();
                eventually("the turn is interrupted", || {
                    self.call("thread/turns/list", json!({}))["data"][0]["status"] == "interrupted"
                });
                self.open_turn();
            }
            Move::Fork => {
                self.thread = self.call("thread/fork", json!({}))["thread"]["id"].take();
                self.contexts = Default::default();
                self.open_turn();
            }
            Move::Compact => {
                self.call("thread/compact", json!({"keepRecentTokens": 60}));
                self.results = None;
            }
            Move::Settings(name) => {
                self.call(
                    "thread/settings/update",
                    json!({"model": name, "baseInstructions": name}),
                );
            }
            Move::Usage(tokens) => {
                let (items, usage) = ([agent_says("so")], json!({"inputTokens": tokens}));
                self.call(
                    "item/append",
                    json!({"turnId": self.turn, "items": items, "usage": usage}),
                );
            }
            Move::Redact(back) => {
                let page = self.call("thread/items/list", json!({"sortDirection": "desc"}));
                if let Some(found) = page["data"].get(back) {
                    self.call(
                        "item/redact",
                        json!({"itemId": found["item"]["id"], "turnId": found["turnId"]}),
                    );
                    self.results = None;
                }
            }
        }
    }

    /// The agent reads only what is new, as it would in its loop. A fork, which remembers nothing,
    /// gives the whole to compare with.
    fn check(&mut self, last: &Move) {
        let params = json!({"ephemeral": true, "excludeTurns": true});
        let fork = self.call("thread/fork", params)["thread"]["id"].take();
        for (index, format) in FORMATS.into_iter().enumerate() {
            let whole =
                self.agent.call("thread/context", json!({"threadId": fork, "format": format}));
            api_rules::check(format, &whole["items"]);
            let results = whole["items"].to_string().matches("RESULT").count();
            assert!(self.results.is_none_or(|count| count == results), "{whole:#}");

            let before = self.contexts[index].take();
            let mut now =
                self.call("thread/context", json!({"format": format, "afterSeq": before["seq"]}));
            if before.is_object() && now["reset"] != true {
                now["items"] = json!([list(&before["items"]), list(&now["items"])].concat());
            }
            for member in ["items", "instructions", "tokens", "pendingToolCalls"] {
                assert_eq!(now[member], whole[member], "{member} in {format}");
            }
            let rewrites = matches!(last, Move::Compact | Move::Redact(_) | Move::Settings(_));
            let may_reset = rewrites || before["pendingToolCalls"] != json!([]);
            assert!(may_reset || now["reset"] != true, "{before:#}\n{now:#}");
            self.contexts[index] = now;
        }
    }
}

#[test]
fn every_context_is_valid_and_extends_the_one_before() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let config = Config {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap()),
        max_shrink_iters: 60,
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        ..Config::default()
    };
    let histories = (prop::sample::select(&FORMATS[..]), moves());
    let outcome = TestRunner::new(config).run(&histories, |(format, moves)| {
        let mut agent = listener.connect();
        let mut history = History {
            listener: &listener,
            thread: json!(agent.start_thread()),
            agent,
            turn: Value::Null,
            format,
            calls: 0,
            unanswered: Vec::new(),
            results: Some(0),
            contexts: Default::default(),
        };
        history.open_turn();
        for (key, next) in moves.iter().enumerate() {
            history.play(key, next);
            history.check(next);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
