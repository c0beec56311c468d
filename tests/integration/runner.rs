//! Turns that the built-in runner answers, against a scripted model.

use crate::{
    api_rules,
    harness::*,
    stand_in::{APIS, Act, Say, StandIn},
};

pub const KEY: &str = "sk-test-0123456789";

/// An editor on one thread, whose client process names a stand-in as its model.
pub struct Editor {
    pub connection: Connection,
    pub thread: Value,
    pub model: StandIn,
}

impl Editor {
    pub fn new(home: &Home, api: &'static str, script: impl IntoIterator<Item = Act>) -> Self {
        let model = StandIn::start(api, script);
        let mut process = home.command(&["app-server"]);
        let mut connection =
            Connection::stdio(process.envs(model.env()).env("THREADLE_API_KEY", KEY)).initialized();
        let add = json!({"type": "function", "name": "add", "description": "Adds", "inputSchema": {"type": "object"}});
        let space = json!({"type": "namespace", "name": "ui", "description": "", "tools": [add]});
        let params = json!({"baseInstructions": "Be brief", "dynamicTools": [add, space]});
        let thread = connection.call("thread/start", params)["thread"]["id"].take();
        Self { connection, thread, model }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, mut params: Value) -> Value {
        params["threadId"] = self.thread.clone();
        self.connection.call(method, params)
    }

    /// Starts a turn, and gives its id.
    #[track_caller]
    pub fn start(&mut self, prompt: &str) -> Value {
        self.call("turn/start", json!({"input": user(prompt)["content"]}))["turn"]["id"].take()
    }

    #[track_caller]
    pub fn ended(&mut self) -> Value {
        self.connection.wait_for("turn/completed")["turn"].take()
    }

    #[track_caller]
    pub fn ask(&mut self, prompt: &str) -> Value {
        self.start(prompt);
        self.ended()
    }

    /// The items of the last turn.
    #[track_caller]
    pub fn items(&mut self) -> Vec<Value> {
        let page = self.call("thread/turns/list", json!({"itemsView": "full"}));
        page["data"][0]["items"].as_array().unwrap().clone()
    }

    /// The body of the model's last request.
    pub fn last_request(&self) -> Value {
        self.model.requests().pop().unwrap().body
    }

    fn answer(&mut self, request: &Value, text: &str) {
        let content = json!([{"type": "inputText", "text": text}]);
        self.connection.answer(request, json!({"success": true, "contentItems": content}));
    }
}

pub fn types(items: &[Value]) -> Vec<String> {
    items.iter().map(|item| text(&item["type"])).collect()
}

fn add(id: &'static str, tool: &'static str) -> Say {
    Say::Call(id, tool, json!({"a": 1, "b": 2}))
}

#[test]
fn a_reply_streams_and_its_reasoning_is_sent_back_after_a_restart() {
    for (api, format, list) in APIS {
        let home = Home::new();
        let reply = Act::Reply(vec![Say::Thought("let me see"), Say::Text("It is so".into())]);
        let mut editor = Editor::new(&home, api, [reply]);
        let turn = editor.ask("Is it?");
        assert_eq!(
            (&turn["status"], &turn["usage"]["totalTokens"]),
            (&json!("completed"), &json!(110))
        );

        let (heard, items) = (editor.connection.drain(), editor.items());
        assert_eq!(types(&items), ["userMessage", "reasoning", "agentMessage"]);
        for (item, whole) in [(&items[1], "let me see"), (&items[2], "It is so")] {
            let params = heard.iter().map(|event| &event["params"]);
            let deltas = params
                .filter(|it| it["itemId"] == item["id"])
                .filter_map(|it| it["delta"].as_str());
            assert_eq!(deltas.collect::<Vec<_>>(), whole.split_inclusive(' ').collect::<Vec<_>>());
            let own = heard.iter().filter(|event| event["params"]["item"]["id"] == item["id"]);
            assert_eq!(
                own.map(|it| text(&it["method"])).collect::<Vec<_>>(),
                ["item/started", "item/completed"]
            );
        }

        home.kill_daemon();
        let mut editor =
            Editor { thread: editor.thread, ..Editor::new(&home, api, [Act::text("Yes")]) };
        editor.call("thread/resume", json!({}));
        editor.ask("Sure?");
        let request = editor.last_request();
        api_rules::check(format, &request[list]);
        assert!(
            ["let me see", "It is so", "Be brief"]
                .iter()
                .all(|it| request.to_string().contains(it))
        );
        assert_eq!(request.to_string().contains("sealed"), api != "chat");
    }
}

#[test]
fn parallel_calls_go_to_the_client_over_one_model_connection() {
    for (api, format, list) in APIS {
        let home = Home::new();
        let calls = Act::Reply(vec![Say::Thought("hm"), add("c1", "add"), add("c2", "ui__add")]);
        // Local servers reuse the ids of their calls.
        let again = Act::Reply(vec![add("c1", "add")]);
        let mut editor = Editor::new(&home, api, [calls, again, Act::text("Three")]);
        editor.start("Add");
        let [first, second] = [(); 2].map(|()| editor.connection.asked("item/tool/call"));
        assert_eq!(
            (&first.1["callId"], &first.1["arguments"]),
            (&json!("c1"), &json!({"a": 1, "b": 2}))
        );
        assert_eq!((&second.1["namespace"], &second.1["tool"]), (&json!("ui"), &json!("add")));
        editor.answer(&second.0, "sum-two");
        editor.connection.send(&json!({"id": first.0, "error": {"code": 1, "message": "no-sum"}}));
        let (third, _) = editor.connection.asked("item/tool/call");
        editor.answer(&third, "sum-three");
        assert_eq!(editor.ended()["status"], "completed");

        let statuses: Vec<_> =
            editor.items()[2..5].iter().map(|item| text(&item["status"])).collect();
        assert_eq!(statuses, ["failed", "completed", "completed"]);
        let requests = editor.model.requests();
        let sent = |n: usize| requests[n].body[list].as_array().unwrap();
        api_rules::check(format, &requests[2].body[list]);
        assert!(sent(2).starts_with(sent(1)) && sent(1).starts_with(sent(0)));
        assert!(
            ["no-sum", "sum-two", "sum-three"]
                .iter()
                .all(|it| json!(sent(2)).to_string().contains(it))
        );
        assert!(requests[0].body["tools"].to_string().contains("ui__add"));
        assert!(requests.iter().all(|request| request.connection == 0));
    }
}

#[test]
fn a_model_that_keeps_calling_an_unknown_tool_is_stopped() {
    let home = Home::new();
    let mut editor = Editor::new(&home, "chat", [Act::Reply(vec![add("c", "nope")])]);
    assert!(text(&editor.ask("Go")["error"]["message"]).contains("without making progress"));
    assert!(editor.last_request().to_string().contains("no tool named nope"));
}

#[test]
fn images_and_an_output_schema_reach_the_model() {
    let places = [
        "/text/format/schema",
        "/response_format/json_schema/schema",
        "/output_config/format/schema",
    ];
    let home = Home::new();
    for ((api, format, list), place) in APIS.into_iter().zip(places) {
        let mut editor = Editor::new(&home, api, [Act::text("{}")]);
        let schema = json!({"type": "object", "title": "Answer"});
        let input = ["data:image/png;base64,AAAA", "https://images.invalid/a.png"]
            .map(|url| json!({"type": "image", "url": url}));
        editor.call("turn/start", json!({"input": input, "outputSchema": schema}));
        editor.ended();
        let request = editor.last_request();
        api_rules::check(format, &request[list]);
        assert_eq!(request.pointer(place), Some(&schema));
        let content = &request[list].as_array().unwrap().last().unwrap()["content"];
        assert!(
            content[0].to_string().contains("AAAA") && content[1].to_string().contains("a.png")
        );
        assert!(text(&content[0]["type"]).contains("image"));
    }
}

#[test]
fn steering_cuts_a_reply_short() {
    let home = Home::new();
    for (api, ..) in APIS {
        let mut editor = Editor::new(&home, api, [Act::Hang("Going left"), Act::text("Right")]);
        let turn = editor.start("Go");
        editor.connection.wait_for("item/agentMessage/delta");
        editor.call(
            "turn/steer",
            json!({"expectedTurnId": turn, "input": user("Turn around")["content"]}),
        );
        assert_eq!(editor.ended()["status"], "completed");
        assert_eq!(types(&editor.items()), ["userMessage", "userMessage", "agentMessage"]);
        let request = editor.last_request().to_string();
        assert!(request.contains("Turn around") && !request.contains("left"));
    }
}

#[test]
fn an_interrupt_ends_a_stream_or_a_tool_call_and_the_thread_goes_on() {
    let home = Home::new();
    for (api, format, list) in APIS {
        let script = [Act::Hang("Well"), Act::Reply(vec![add("c1", "add")]), Act::text("Fine")];
        let mut editor = Editor::new(&home, api, script);
        for (awaited, member) in [("item/agentMessage/delta", "text"), ("item/tool/call", "tool")] {
            let turn = editor.start("Go");
            editor.connection.wait_for(awaited);
            editor.call("turn/interrupt", json!({"turnId": turn}));
            assert_eq!(editor.ended()["status"], "interrupted");
            let items = editor.items();
            assert!(items.len() == 2 && items[1][member].is_string(), "{items:?}");
        }
        assert_eq!(editor.items()[1]["status"], "failed");
        assert_eq!(editor.ask("Again")["status"], "completed");
        api_rules::check(format, &editor.last_request()[list]);
        let first = editor.call("thread/items/list", json!({}))["data"][1]["item"].take();
        assert_eq!((&first["text"], &first["phase"]), (&json!("Well"), &json!("partial_answer")));
        assert!(editor.last_request()[list].to_string().contains("Well"));
    }
}

#[test]
fn each_client_reaches_its_own_model_with_its_own_key() {
    let home = Home::new();
    let mut first = Editor::new(&home, "anthropic", [Act::text("From the first")]);
    let model = StandIn::start("chat", [Act::text("From the second")]);
    let mut process = home.command(&["app-server"]);
    let process = process.envs(model.env()).env("THREADLE_MODEL", "other");
    let connection = Connection::stdio(process).initialized();
    let mut second = Editor { connection, model, thread: first.thread.clone() };

    first.ask("Who?");
    second.call("thread/resume", json!({}));
    assert_eq!(second.ask("Who?")["items"][0]["text"], "From the second");
    let requests = [first.model.requests(), second.model.requests()].concat();
    let [one, two] = &requests[..] else { panic!("each model is called once") };
    assert!(
        one.head.starts_with("post /v1/messages ")
            && one.head.contains(&format!("x-api-key: {KEY}"))
    );
    assert!(two.head.starts_with("post /v1/chat/completions ") && !two.head.contains(KEY));
    assert_eq!([&one.body["model"], &two.body["model"]], ["stand-in", "other"]);
    assert!(two.body.to_string().contains("From the first"));
}

#[test]
fn a_compacted_thread_can_be_searched_by_the_model() {
    let home = Home::new();
    let search = Act::Reply(vec![Say::Call("c1", "search_session", json!({"query": "harbour"}))]);
    let script = [
        Act::text(&"The harbour code is 7141. ".repeat(200)),
        Act::text("Yes"),
        search,
        Act::text("7141"),
    ];
    let mut editor = Editor::new(&home, "responses", script);
    editor.ask("Tell me");
    editor.ask("Done?");
    assert!(!editor.last_request()["tools"].to_string().contains("search_session"));
    editor.call("thread/compact", json!({"summary": "We talked.", "keepRecentTokens": 10}));
    editor.ended();
    editor.ask("What was the code?");
    let requests = editor.model.requests();
    assert!(requests[2].body["tools"].to_string().contains("read_item"));
    assert!(!requests[2].body.to_string().contains("7141"));
    assert!(requests[3].body.to_string().contains("7141"));
}
