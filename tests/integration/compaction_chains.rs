//! Random chains of compactions, at any target and in any format.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{
    api_rules::{self, FORMATS},
    compaction::assert_has,
    harness::*,
    histories::{reply, results},
};

#[derive(Debug, Clone)]
enum Move {
    /// The user speaks, in a new turn or in the open one.
    Say {
        in_new_turn: bool,
    },
    /// The agent replies at this length, perhaps after thinking, and makes this many calls.
    Work {
        sentences: usize,
        thinks: bool,
        calls: usize,
    },
    /// The calls get their results.
    Answer,
    /// One of the messages so far is pinned.
    Pin(prop::sample::Index),
    Compact {
        target: Option<u64>,
        tail: Option<u64>,
        provided: bool,
    },
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let sizes = (prop::option::of(0..1500_u64), prop::option::weighted(0.3, 0..400_u64));
    let one = prop_oneof![
        3 => any::<bool>().prop_map(|in_new_turn| Move::Say { in_new_turn }),
        6 => (1..60_usize, any::<bool>(), 0..4_usize)
            .prop_map(|(sentences, thinks, calls)| Move::Work { sentences, thinks, calls }),
        3 => Just(Move::Answer),
        1 => any::<prop::sample::Index>().prop_map(Move::Pin),
        4 => (sizes, prop::bool::weighted(0.2))
            .prop_map(|((target, tail), provided)| Move::Compact { target, tail, provided }),
    ];
    prop::collection::vec(one, 10..40)
}

struct Chain<'a> {
    conn: &'a mut Connection,
    thread: String,
    format: &'static str,
    turn: Value,
    unanswered: Vec<String>,
    /// The id and the text of each message of the agent's.
    replies: Vec<(Value, String)>,
    always_kept: Vec<String>,
    last_requests: Vec<String>,
}

impl Chain<'_> {
    fn call(&mut self, method: &str, mut params: Value) -> Value {
        params["threadId"] = self.thread.as_str().into();
        self.conn.call(method, params)
    }

    fn append(&mut self, items: Vec<Value>) -> Value {
        self.call(
            "item/append",
            json!({"turnId": self.turn, "format": self.format, "items": items}),
        )
    }

    fn answer(&mut self) {
        let calls = std::mem::take(&mut self.unanswered);
        if !calls.is_empty() {
            self.append(results(self.format, &calls));
        }
    }

    fn play(&mut self, key: usize, next: &Move) {
        if matches!(next, Move::Say { .. } | Move::Work { .. } | Move::Answer) {
            self.answer();
        }
        match *next {
            Move::Say { in_new_turn } => self.say(key, in_new_turn),
            Move::Work { sentences, thinks, calls } => {
                let said = format!("Reply {key}.{}", " There is more to say.".repeat(sentences));
                self.unanswered = (0..calls).map(|call| format!("call_{key}_{call}")).collect();
                let appended =
                    self.append(reply(self.format, key, thinks, &said, &self.unanswered));
                if self.format != "openaiChat" {
                    self.replies.push((appended["itemIds"][usize::from(thinks)].clone(), said));
                }
            }
            Move::Pin(which) if !self.replies.is_empty() => {
                let (id, said) = which.get(&self.replies).clone();
                self.call("item/annotate", json!({"itemId": id, "pinned": true}));
                self.always_kept.push(said);
            }
            Move::Compact { target, tail, provided } => self.compact(target, tail, provided),
            Move::Answer | Move::Pin(_) => {}
        }
    }

    fn say(&mut self, key: usize, in_new_turn: bool) {
        if in_new_turn {
            if !self.turn.is_null() {
                self.call("turn/close", json!({"turnId": self.turn}));
            }
            self.turn = self.call("turn/open", json!({}))["turn"]["id"].take();
            self.last_requests.clear();
        }
        let said = format!("Request {key} has one sentence. And it has another.");
        let typed = self.format == "items";
        self.append(vec![if typed {
            user(&said)
        } else {
            json!({"role": "user", "content": said})
        }]);
        self.last_requests.push(said);
    }

    fn history(&mut self) -> Vec<Value> {
        let turns =
            self.call("thread/read", json!({"includeTurns": true}))["thread"]["turns"].take();
        let items =
            turns.as_array().unwrap().iter().flat_map(|turn| turn["items"].as_array().unwrap());
        items.filter(|item| item["type"] != "contextCompaction").cloned().collect()
    }

    fn compact(&mut self, target: Option<u64>, tail: Option<u64>, provided: bool) {
        let (history, before) = (self.history(), self.call("thread/context", json!({})));
        let summary = provided.then_some("So far, so good.");
        let params = json!({"threadId": self.thread, "targetTokens": target, "keepRecentTokens": tail, "summary": summary});
        let asked = self.conn.request("thread/compact", params);
        let (outcome, after) = (self.conn.reply(asked), self.call("thread/context", json!({})));

        let [was, is] = [&before, &after].map(|context| context["tokens"].as_u64().unwrap());
        if outcome["result"]["compaction"].is_null() {
            assert_eq!(after, before);
        } else {
            assert!(is < was && outcome["result"]["tokensAfter"] == is, "{outcome}");
        }
        match outcome["error"]["data"]["leastTokens"].as_u64() {
            Some(least) => assert!(target.is_some_and(|target| least > target), "{outcome}"),
            None => assert!(outcome["error"].is_null() && is <= target.unwrap_or(was), "{outcome}"),
        }
        assert_eq!(self.history(), history);
    }

    fn check(&mut self) {
        for format in FORMATS {
            let context = self.call("thread/context", json!({"format": format}));
            api_rules::check(format, &context["items"]);
            let kept: Vec<_> =
                self.always_kept.iter().chain(&self.last_requests).map(String::as_str).collect();
            assert_has(&context, &kept, &[]);
            assert_eq!(context["pendingToolCalls"], json!(self.unanswered));
        }
    }
}

#[test]
fn any_chain_keeps_what_it_must_stays_valid_and_leaves_the_history_alone() {
    let home = Home::new();
    let conn = std::cell::RefCell::new(home.connect());
    let config = Config {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap()),
        max_shrink_iters: 100,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let chains = (prop::sample::select(&FORMATS[..]), moves());
    let outcome = TestRunner::new(config).run(&chains, |(format, moves)| {
        let conn = &mut *conn.borrow_mut();
        let started =
            conn.call("thread/start", json!({"ephemeral": true, "baseInstructions": "Be brief."}));
        let mut chain = Chain {
            conn,
            thread: text(&started["thread"]["id"]),
            format,
            turn: Value::Null,
            unanswered: Vec::new(),
            replies: Vec::new(),
            always_kept: vec!["Be brief.".into()],
            last_requests: Vec::new(),
        };
        chain.say(0, true);
        chain.always_kept.extend(chain.last_requests.clone());
        for (key, next) in (1..).zip(&moves) {
            chain.play(key, next);
            if matches!(next, Move::Compact { .. } | Move::Pin(_)) {
                chain.check();
            }
        }
        chain.answer();
        chain.check();
        chain.conn.drain();
        Ok(())
    });
    outcome.unwrap();
}
