//! Random histories, against a model that keeps each thread as a list and forks by copying it.

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::harness::*;

#[derive(Debug, Clone)]
enum Step {
    Start,
    Record(Index),
    /// Opens a turn if none is open, and leaves it so.
    Append(Index),
    Fork(Index, Option<Index>),
    Revert(Index, Index),
    Compact(Index),
    Delete(Index),
    Restart,
}

fn step() -> impl Strategy<Value = Step> {
    let any = any::<Index>;
    prop_oneof![
        1 => Just(Step::Start),
        6 => any().prop_map(Step::Record),
        3 => any().prop_map(Step::Append),
        4 => (any(), proptest::option::of(any())).prop_map(|(thread, turn)| Step::Fork(thread, turn)),
        2 => (any(), any()).prop_map(|(thread, turn)| Step::Revert(thread, turn)),
        2 => any().prop_map(Step::Compact),
        2 => any().prop_map(Step::Delete),
        1 => Just(Step::Restart),
    ]
}

#[derive(Debug, Clone, PartialEq)]
struct Turn {
    id: String,
    status: String,
    items: Vec<String>,
}

#[derive(Debug, Clone, Default)]
struct Thread {
    id: String,
    turns: Vec<Turn>,
    /// The context as it stood at the end of each turn.
    contexts: Vec<Vec<String>>,
}

impl Thread {
    fn is_open(&self) -> bool {
        self.turns.last().is_some_and(|turn| turn.status == "inProgress")
    }

    fn interrupt(&mut self) {
        if self.is_open() {
            self.turns.last_mut().unwrap().status = "interrupted".to_owned();
        }
    }

    fn context(&self) -> Vec<String> {
        self.contexts.last().cloned().unwrap_or_default()
    }

    fn open(&mut self, id: &str, status: &str) {
        self.turns.push(Turn { id: id.to_owned(), status: status.to_owned(), items: Vec::new() });
        self.contexts.push(self.context());
    }

    fn say(&mut self, said: &str) {
        self.turns.last_mut().unwrap().items.push(said.to_owned());
        self.contexts.last_mut().unwrap().push(said.to_owned());
    }

    fn keep(&mut self, turns: usize) {
        self.turns.truncate(turns);
        self.contexts.truncate(turns);
    }
}

struct World<'a> {
    home: &'a Home,
    client: Connection,
    threads: Vec<Thread>,
    deleted: Vec<String>,
}

impl World<'_> {
    fn apply(&mut self, step: &Step, name: &str) {
        let Self { client, threads, .. } = self;
        let said = format!("{name} {}", "and so on ".repeat(40));
        match step {
            Step::Start => threads.push(Thread { id: client.start_thread(), ..Thread::default() }),
            Step::Restart => {
                self.home.kill_daemon();
                self.client = self.home.connect();
                self.threads.iter_mut().for_each(Thread::interrupt);
            }
            _ if threads.is_empty() => self.apply(&Step::Start, name),
            Step::Record(thread) => {
                let thread = thread.get_mut(threads);
                let params = json!({"threadId": thread.id, "turnId": name, "items": [user(name), agent_says(&said)]});
                if thread.is_open() {
                    return assert_eq!(client.refusal("turn/record", params), "conflict");
                }
                client.call("turn/record", params);
                thread.open(name, "completed");
                thread.say(name);
                thread.say(&said);
            }
            Step::Append(thread) => {
                let thread = thread.get_mut(threads);
                if !thread.is_open() {
                    client.call("turn/open", json!({"threadId": thread.id, "turnId": name}));
                    thread.open(name, "inProgress");
                }
                let turn = &thread.turns.last().unwrap().id;
                client.call(
                    "item/append",
                    json!({"threadId": thread.id, "turnId": turn, "items": [agent_says(&said)]}),
                );
                thread.say(&said);
            }
            Step::Fork(source, turn) => {
                let mut fork = source.get(threads).clone();
                let before = turn
                    .filter(|_| !fork.turns.is_empty())
                    .map(|turn| turn.index(fork.turns.len()));
                fork.id = client.fork_of(
                    &fork.id,
                    json!({"beforeTurnId": before.map(|turn| &fork.turns[turn].id)}),
                );
                fork.keep(before.unwrap_or(usize::MAX));
                fork.interrupt();
                threads.push(fork);
            }
            Step::Revert(thread, turn) => {
                let thread = thread.get_mut(threads);
                if !thread.turns.is_empty() {
                    let turn = turn.index(thread.turns.len());
                    client.call(
                        "thread/revert",
                        json!({"threadId": thread.id, "beforeTurnId": thread.turns[turn].id}),
                    );
                    thread.keep(turn);
                }
            }
            Step::Compact(thread) => compact(client, thread.get_mut(threads), name),
            Step::Delete(thread) => {
                let id = threads.remove(thread.index(threads.len())).id;
                client.call("thread/delete", json!({"threadId": id}));
                self.deleted.push(id);
            }
        }
    }

    fn check(&mut self) {
        for thread in &self.threads {
            let turn = |turn: &Value| Turn {
                id: text(&turn["id"]),
                status: text(&turn["status"]),
                items: list(&turn["items"]).iter().map(gist).collect(),
            };
            assert_eq!(
                list(&self.client.whole(&thread.id)["turns"]).iter().map(turn).collect::<Vec<_>>(),
                thread.turns
            );
            let paged = json!({"threadId": thread.id, "limit": 3, "sortDirection": "asc", "itemsView": "full"});
            assert_eq!(
                self.client
                    .all_pages("thread/turns/list", paged)
                    .iter()
                    .map(turn)
                    .collect::<Vec<_>>(),
                thread.turns
            );
            assert_eq!(self.client.context_gist(&thread.id), thread.context());
        }
        for id in &self.deleted {
            assert_eq!(self.client.refusal("thread/read", json!({"threadId": id})), "notFound");
        }
        self.client.drain();
    }
}

/// Where the cut falls is the server's choice. The model takes the context that results, once it
/// has checked that it is the summary and a part of the old one, and holds the server to it.
fn compact(client: &mut Connection, thread: &mut Thread, name: &str) {
    let (before, summary) = (thread.context(), format!("summary {name}"));
    let compacted = client.call(
        "thread/compact",
        json!({"threadId": thread.id, "summary": summary, "keepRecentTokens": 150}),
    );
    if compacted["compaction"].is_null() {
        return;
    }
    if !thread.is_open() {
        let last = client.call("thread/turns/list", json!({"threadId": thread.id, "limit": 1}));
        thread.open(&text(&last["data"][0]["id"]), "completed");
    }
    thread.say(&summary);
    let after = client.context_gist(&thread.id);
    let mut earlier = before.iter();
    assert_eq!(after.iter().filter(|said| **said == summary).count(), 1);
    assert!(
        after.iter().all(|said| *said == summary || earlier.any(|earlier| earlier == said)),
        "{after:?} from {before:?}"
    );
    *thread.contexts.last_mut().unwrap() = after;
}

pub fn agrees_with_the_model(home: &Home) {
    let config =
        Config { cases: 8, max_shrink_iters: 32, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&proptest::collection::vec(step(), 30..50), |steps| {
        let mut world =
            World { home, client: home.connect(), threads: Vec::new(), deleted: Vec::new() };
        for (count, step) in steps.iter().enumerate() {
            world.apply(step, &format!("s{count}"));
            if count % 16 == 15 {
                world.check();
            }
        }
        world.check();
        Ok(())
    });
    outcome.unwrap();
    home.ok(&["verify"]);
}

#[test]
fn random_histories_agree_with_a_list_copying_model() {
    agrees_with_the_model(&Home::new());
}
