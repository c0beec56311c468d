//! The made-up coding session that the tour records.

use serde_json::json;

use crate::model::Json;

/// One turn: what was asked, the command that was run, and the answer.
pub(super) struct Exchange {
    pub asked: &'static str,
    pub command: &'static str,
    /// The crate whose tests fill the command's output, and the output's last line.
    output: (&'static str, &'static str),
    pub answer: &'static str,
}

pub(super) const NAME: &str = "Fix the flaky upload test";

pub(super) const MAIN: [Exchange; 4] = [
    Exchange {
        asked: "The upload test is flaky. Find out why. Do not change the public API.",
        command: "cargo test -p upload",
        output: ("upload", "error: test upload::resumes_after_timeout failed: connection reset"),
        answer: "The test races the mock server's start in tests/upload.rs.",
    },
    Exchange {
        asked: "Is it only that test?",
        command: "cargo test -p download",
        output: ("download", "test result: ok. 120 passed; 0 failed"),
        answer: "Yes. The download tests wait for the port, and always pass.",
    },
    Exchange {
        asked: "Add a retry, then.",
        command: "cargo test -p upload",
        output: ("upload", "test result: ok. 120 passed; 0 failed"),
        answer: "Added three retries with backoff in src/upload.rs. The tests pass.",
    },
    Exchange {
        asked: "Run the server's tests too.",
        command: "cargo test -p server",
        output: ("server", "test result: ok. 120 passed; 0 failed"),
        answer: "All 120 pass.",
    },
];

pub(super) const FORK_NAME: &str = "Wait for the port instead";

pub(super) const FORKED: Exchange = Exchange {
    asked: "Wait for the port, as the download tests do.",
    command: "cargo test -p upload",
    output: ("upload", "test result: ok. 120 passed; 0 failed"),
    answer: "The test now waits for the port, and needs no retry.",
};

impl Exchange {
    /// The turn's items, as an agent would send them.
    pub fn items(&self) -> Vec<Json> {
        let (package, last_line) = self.output;
        let passes = (1..120).map(|case| format!("test {package}::case_{case} ... ok\n"));
        let output = passes.collect::<String>() + last_line;
        let items = [
            json!({"type": "userMessage", "content": [{"type": "text", "text": self.asked}]}),
            json!({"type": "commandExecution", "command": self.command, "aggregatedOutput": output}),
            json!({"type": "agentMessage", "text": self.answer}),
        ];
        items.iter().map(Json::of).collect()
    }
}
