use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use super::*;

/// Each request that a client can send, with its access and whether it names a thread.
fn method_table() -> Vec<(String, Value, bool)> {
    let methods: Value =
        serde_json::from_str(include_str!("../../../schema/methods.json")).unwrap();
    let schema: Value =
        serde_json::from_str(include_str!("../../../schema/threadle.schema.json")).unwrap();
    let row = |(method, row): (&String, &Value)| {
        let params = text(&row["params"]["$ref"]);
        let params = &schema["definitions"][params.rsplit('/').next().unwrap()];
        (method.clone(), row["access"].clone(), params["properties"].get("threadId").is_some())
    };
    methods["ClientRequest"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(name, _)| *name != "initialize")
        .map(row)
        .collect()
}

#[test]
fn no_method_shows_or_changes_another_owners_thread() {
    let mut server = Server::new();
    let (mut ann, mut bob) = (server.user("ann"), server.user("bob"));
    bob.call("thread/list/subscribe", json!({}));
    let start = json!({"externalId": "chat", "cwd": "/secret", "metadata": {"a": "secret"}, "model": "secret"});
    let thread = text(&ann.call("thread/start", start)["thread"]["id"]);
    let turn = json!({"threadId": thread, "turnId": "t", "items": [with_id(user("secret"))], "usage": {"totalTokens": 77_077}});
    ann.call("turn/record", turn);
    ann.call("thread/start", json!({"parentThreadId": thread}));
    ann.call("agent/attach", json!({"name": "secret"}));
    ann.call("turn/open", json!({"threadId": thread, "turnId": "open", "detached": true}));
    let before = ann.whole(&thread);

    let missing = uuid::Uuid::now_v7().to_string();
    for (method, access, names_thread) in method_table() {
        let mut replies = [&thread, &missing].map(|id| {
            let params = json!({"threadId": id, "turnId": "open", "itemId": "secret", "query": "secrets secre",
                "searchTerm": "secre", "parentThreadId": id, "externalId": "chat", "groupBy": ["model", "owner"], "includeThreads": true});
            let request = bob.request(&method, params);
            let mut reply = bob.reply(request);
            reply["id"].take();
            reply.to_string().replace(id, "ID")
        });
        assert_eq!(replies[0], replies[1], "{method}");
        let kind =
            if access == "inspect" || access == "operate" { "forbidden" } else { "notFound" };
        assert!(replies[0].contains(kind), "{method}: {}", replies[0]);
        if !names_thread {
            let params = json!({"query": "secret secrat", "searchTerm": "secre", "externalId": "chat", "includeThreads": true, "groupBy": ["model"]});
            let request = bob.request(&method, params);
            replies[0] = bob.reply(request).to_string();
            assert!(
                [&thread[..], "secret", "77077", "\"ann\""]
                    .iter()
                    .all(|trace| !replies[0].contains(trace)),
                "{method}: {}",
                replies[0]
            );
        }
    }
    for params in [
        json!({"parentThreadId": thread}),
        json!({"ancestorThreadId": thread}),
        json!({"includedThreadIds": [thread]}),
        json!({"metadata": {"a": "secret"}}),
    ] {
        assert_eq!(bob.call("thread/list", params)["data"], json!([]));
    }
    assert_eq!(bob.refusal("thread/start", json!({"parentThreadId": thread})), "notFound");
    // A member of the wrong type must not keep the thread from being checked.
    assert_eq!(
        bob.refusal("thread/read", json!({"threadId": thread, "externalId": 1})),
        "notFound"
    );
    for method in ["thread/start", "thread/list", "usage/read", "thread/prune"] {
        assert_eq!(bob.refusal(method, json!({"owner": "ann"})), "forbidden");
    }
    assert_eq!(
        bob.call("thread/prune", json!({"updatedBefore": 9_000_000_000_i64}))["deleted"],
        1,
        "his own `chat`"
    );
    assert!(!json!(bob.drain()).to_string().contains("\"ann\""));
    bob.notify(
        "item/agentMessage/delta",
        json!({"threadId": thread, "turnId": "open", "itemId": "i", "delta": "intruder"}),
    );
    assert!(text(&bob.wait_for("warning")["message"]).contains("thread not found"));

    assert_eq!(ann.whole(&thread), before);
    assert!(!json!(ann.drain()).to_string().contains("intruder"));
}

#[test]
fn a_read_only_token_may_call_exactly_the_reading_methods() {
    let mut server = Server::new();
    let (mut ann, token) = (server.user("ann"), server.token("ann", json!({"readOnly": true})));
    let (mut reader, thread) = (server.listener.connect_with(&token), ann.thread_of(&["a"]));
    for (method, access, _) in method_table() {
        let request = reader.request(&method, json!({"threadId": thread}));
        assert_eq!(
            reader.reply(request)["error"]["data"]["kind"] == "forbidden",
            access != "read",
            "{method}"
        );
    }
    assert_eq!(
        reader.refusal("thread/resume", json!({"threadId": thread, "model": "other"})),
        "forbidden"
    );

    reader.call("thread/resume", json!({"threadId": thread}));
    ann.call("turn/open", json!({"threadId": thread, "turnId": "t"}));
    let asked = ann.request(
        "item/fileChange/requestApproval",
        json!({"threadId": thread, "turnId": "t", "itemId": "i"}),
    );
    reader.take(|message| message["params"]["status"]["activeFlags"][0] == "waitingOnApproval");
    (0..10).for_each(|id| reader.answer(&json!(id), json!({"decision": "accept"})));
    assert!(reader.drain().iter().all(|message| message.get("id").is_none()));
    ann.call("turn/close", json!({"threadId": thread, "turnId": "t"}));
    assert_eq!(ann.reply(asked)["error"]["data"]["kind"], "conflict");
}

#[test]
fn the_owner_is_inherited_and_shown_and_keys_are_its_own() {
    let mut server = Server::new();
    let operator = &mut server.operator;
    let mut start = |params| operator.call("thread/start", params);
    let [first, again, other, plain] = [Some("ann"), Some("ann"), Some("bob"), None]
        .map(|owner| start(json!({"externalId": "k", "owner": owner})));
    assert_eq!(
        [&first, &again, &other, &plain].map(|it| it["created"] == true),
        [true, false, true, true]
    );
    assert_eq!((&first["thread"]["owner"], plain["thread"].get("owner")), (&json!("ann"), None));
    let thread = text(&first["thread"]["id"]);
    operator.exchange(&thread, "a");
    let handover = operator.call("thread/handover", json!({"threadId": thread, "format": "json"}))
        ["handover"]
        .take();
    for (method, params) in [
        ("thread/fork", json!({"threadId": thread})),
        ("thread/start", json!({"parentThreadId": thread})),
        ("thread/restore", json!({"handover": handover})),
    ] {
        assert_eq!(operator.call(method, params)["thread"]["owner"], "ann", "{method}");
    }
    assert_eq!(
        operator.refusal("thread/start", json!({"parentThreadId": thread, "owner": "bob"})),
        "invalidParams"
    );
    assert_eq!(operator.wait_for("thread/started")["thread"]["owner"], "ann");
    assert_eq!(
        operator.call("thread/tree", json!({"threadId": thread}))["threads"][1]["thread"]["owner"],
        "ann"
    );

    let (backup, restored) = (server.home.scratch().join("backup"), Home::new());
    server.home.ok(&["backup", backup.to_str().unwrap()]);
    restored.ok(&["restore-backup", backup.to_str().unwrap()]);
    restored.ok(&["verify"]);
    let listed = restored.json(&["list", "--owner", "ann"]);
    assert_eq!(
        Vec::from_iter(list(&listed["data"]).iter().map(|it| text(&it["owner"]))),
        ["ann"; 4]
    );
}

#[test]
fn a_turn_goes_to_its_owners_agents_and_to_the_operators_only_by_leave() {
    let home = Home::new()
        .with_env("THREADLE_MODEL_URL", "http://127.0.0.1:9/v1")
        .with_env("THREADLE_MODEL", "paid");
    let listener = home.listen(&[]);
    let mut server = Server { operator: listener.connect(), listener, home };
    let (mut ann, mut bobs_agent) = (server.user("ann"), server.user("bob"));
    bobs_agent.call("agent/attach", json!({"name": "bobs"}));
    server.operator.call("agent/attach", json!({"name": "shared"}));
    let thread = ann.thread_of(&["a"]);
    assert_eq!(ann.refusal("turn/start", say(&thread)), "noAgent");
    assert_eq!(
        ann.refusal("thread/handover", json!({"threadId": thread, "strategy": "model"})),
        "modelUnavailable"
    );
    assert_eq!(
        (
            &ann.call("agent/list", json!({}))["data"],
            &ann.call("config/read", json!({}))["config"]["model"]
        ),
        (&json!([]), &Value::Null)
    );

    let token = server.token("ann", json!({"sharedAgents": true}));
    let mut trusted = server.listener.connect_with(&token);
    trusted.call("turn/start", say(&thread));
    assert_eq!(server.operator.asked("turn/run").1["threadId"], thread);
    ann.call("agent/attach", json!({"name": "anns"}));
    let (own, plain) = (trusted.start_thread(), server.operator.start_thread());
    trusted.call("turn/start", say(&own));
    assert_eq!(ann.asked("turn/run").1["threadId"], own);
    server.operator.call("turn/start", say(&plain));
    assert_eq!(server.operator.asked("turn/run").1["threadId"], plain);
    assert_eq!(bobs_agent.drain(), [] as [Value; 0]);
}

/// Ann and Bob each act on anyone's threads. They are connected to these listeners.
pub fn two_owners_see_only_their_own(listeners: [&Listener; 2]) {
    let config = Config {
        cases: 3,
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let steps = proptest::collection::vec((0..2_usize, 0..9_u8, any::<prop::sample::Index>()), 60);
    let outcome = TestRunner::new(config).run(&steps, |steps| {
        let mut operator = listeners[0].connect();
        let names = [(); 2].map(|()| format!("owner{}", uuid::Uuid::new_v4().simple()));
        let mut users = [0, 1].map(|who| listeners[who].connect_with(&token_of(&mut operator, &names[who], json!({}))));
        users.iter_mut().for_each(|user| drop(user.call("thread/list/subscribe", json!({}))));
        // Each living thread, with its owner and its tokens, and all that there ever were.
        let (mut living, mut ever) = (Vec::<(String, usize, u64)>::new(), Vec::new());
        for (who, step, which) in steps {
            let at = (!living.is_empty() && step > 0).then(|| which.index(living.len()));
            let thread = at.map(|at| living[at].0.clone());
            let (method, params) = match (&thread, step) {
                (None, _) => ("thread/start", json!({"metadata": {"of": names[who]}})),
                (_, 1) => ("thread/fork", json!({"threadId": thread})),
                (_, 2) => ("thread/start", json!({"parentThreadId": thread})),
                (_, 3) => ("thread/name/set", json!({"threadId": thread, "name": names[who]})),
                (_, 4) => ("thread/delete", json!({"threadId": thread})),
                (_, 5) => ("thread/resume", json!({"threadId": thread})),
                _ => ("turn/record", json!({"threadId": thread, "items": [user(&format!("common {}", names[who]))], "usage": {"totalTokens": 3}})),
            };
            if at.is_some_and(|at| living[at].1 != who) {
                prop_assert_eq!(users[who].refusal(method, params), "notFound");
                continue;
            }
            let result = users[who].call(method, params);
            match (method, at) {
                ("thread/start" | "thread/fork", _) => {
                    living.push((text(&result["thread"]["id"]), who, 0));
                    ever.push((text(&result["thread"]["id"]), who));
                }
                ("thread/delete", Some(at)) => drop(living.remove(at)),
                ("turn/record", Some(at)) => living[at].2 += 3,
                _ => {}
            }
        }
        for (who, user) in users.iter_mut().enumerate() {
            let own = || living.iter().filter(|(_, owner, _)| *owner == who);
            let listed = user.all_pages("thread/list", json!({"sortDirection": "asc"}));
            prop_assert_eq!(Vec::from_iter(listed.iter().map(|it| text(&it["id"]))), Vec::from_iter(own().map(|it| it.0.clone())));
            let spent = user.call("usage/read", json!({}))["data"][0]["usage"]["totalTokens"].as_u64();
            prop_assert_eq!(spent.unwrap_or(0), own().map(|it| it.2).sum::<u64>());
            let found = user.all_pages("item/search", json!({"query": "common"}));
            prop_assert!(found.len() as u64 * 3 >= spent.unwrap_or(0));
            let seen = json!([found, user.all_pages("thread/search", json!({"searchTerm": "common"})), user.call("thread/loaded/list", json!({})), user.drain()]).to_string();
            let others = ever.iter().filter(|(_, owner)| *owner != who).map(|(id, _)| id);
            prop_assert!(others.chain([&names[1 - who]]).all(|trace| !seen.contains(trace)));
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn on_one_node_two_owners_see_only_their_own() {
    let server = Server::new();
    two_owners_see_only_their_own([&server.listener; 2]);
}
