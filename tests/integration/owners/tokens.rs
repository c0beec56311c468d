use std::time::{SystemTime, UNIX_EPOCH};

use super::*;

/// Reads until the server closes the websocket, and gives the code.
#[track_caller]
fn closing_code(mut connection: Connection) -> Option<u16> {
    while connection.receive_raw().is_some() {}
    connection.close_code
}

#[test]
fn a_token_is_made_listed_and_revoked_and_only_its_digest_is_kept() {
    let server = Server::new();
    let secret = server
        .home
        .ok(&["token", "create", "laptop", "--owner", "ann", "--expires", "30d"])
        .trim()
        .to_owned();
    assert!(server.home.fails(1, &["token", "create", "laptop"]).contains("revoke it"));
    let listed = server.home.ok(&["token", "list"]);
    assert!(
        listed.contains("laptop") && listed.contains("ann") && !listed.contains(&secret),
        "{listed}"
    );

    let mut ann = server.listener.open_with(&secret).unwrap();
    let greeting = ann.call("initialize", json!({"clientInfo": {"name": "test", "version": "1"}}));
    assert_eq!(greeting["token"]["owner"], "ann");
    let thread = ann.start_thread();
    ann.call("turn/open", json!({"threadId": thread}));
    server.home.ok(&["token", "revoke", "laptop"]);
    assert_eq!(closing_code(ann), Some(1008));
    assert_eq!(server.home.json(&["show", &thread])["thread"]["turns"][0]["status"], "interrupted");
    // It decides even on loopback, where no token would do.
    assert_eq!(server.listener.open_with(&secret).err(), Some(401));
    assert!(server.home.fails(1, &["token", "revoke", "laptop"]).contains("no token is named"));
    assert!(server.home.files_holding(&secret).is_empty());
}

#[test]
fn a_backend_mints_a_token_that_expires_with_its_connections() {
    let mut server = Server::new();
    let backend = text(&server.operator.call("token/create", json!({"name": "backend"}))["token"]);
    let mut backend = server.listener.connect_with(&backend);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    for wrong in [
        json!({"expiresAt": now * 1000}),
        json!({"expiresAt": 60}),
        json!({"readonly": true}),
        json!({"owner": ""}),
    ] {
        let mut params = wrong;
        params["name"] = json!("tab");
        assert_eq!(backend.refusal("token/create", params), "invalidParams");
    }
    let token =
        backend.call("token/create", json!({"name": "tab", "owner": "ann", "expiresAt": now + 4}));
    assert_eq!(
        closing_code(server.listener.open_with(&text(&token["token"])).unwrap()),
        Some(1008)
    );
    assert_eq!(list(&backend.call("token/list", json!({}))["data"]).len(), 1);
    backend.call("token/create", json!({"name": "tab"}));
}

#[test]
fn a_token_at_its_limits_is_told_busy_and_holds_up_no_other() {
    let mut server = Server::new();
    let token = server.token("ann", json!({"requestsPerSecond": 5, "maxConnections": 2}));
    let (mut ann, second) =
        (server.listener.connect_with(&token), server.listener.connect_with(&token));
    assert_eq!(server.listener.open_with(&token).err(), Some(429));

    let flood: Vec<_> = (0..500).map(|_| ann.request("thread/list", json!({}))).collect();
    server.user("bob").thread_of(&["a"]);
    let replies: Vec<_> = flood.into_iter().map(|id| ann.reply(id)).collect();
    let refused: Vec<_> =
        replies.iter().filter(|reply| reply["error"]["data"]["kind"] == "busy").collect();
    assert!(replies[0].get("result").is_some() && refused.len() > 250, "{}", refused.len());
    assert!(refused[0]["error"]["data"]["retryAfterMs"].is_u64());
    drop(second);
    eventually("there is room for a connection", || server.listener.open_with(&token).is_ok());
}

#[test]
fn strict_params_refuse_an_unknown_member_and_call_warns_of_one() {
    let home = Home::new();
    let mut strict = home.open().initialized_with(json!({"strictParams": true}));
    let error = strict.call_err("thread/list", json!({"updatedBefor": 1}));
    assert!(text(&error["message"]).contains("does not know `updatedBefor`"), "{error}");
    strict.call("thread/list", json!({"updatedBefore": 1, "limit": 1}));
    home.connect().call("thread/list", json!({"updatedBefor": 1}));
    let ran = home.run(&["call", "thread/list", r#"{"updatedBefor": 1}"#]);
    assert!(ran.code == 0 && ran.stderr.contains("warning: thread/list does not know"), "{ran:?}");
}

#[test]
fn a_thread_can_be_started_without_subscribing() {
    let home = Home::new();
    let mut backend = home.connect();
    let thread = text(&backend.call("thread/start", json!({"subscribe": false}))["thread"]["id"]);
    backend.exchange(&thread, "a");
    assert!(backend.drain().iter().all(|message| message["method"] != "item/completed"));
}
