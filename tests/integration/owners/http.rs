use super::*;

fn post(listener: &Listener, token: &str, body: &Value) -> Value {
    let (status, response) = listener.http(
        "POST /rpc",
        &[("authorization", &format!("Bearer {token}"))],
        &format!("{body:#}"),
    );
    assert_eq!(status, 200, "{response}");
    serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[test]
fn calls_need_no_socket_and_their_turns_outlast_them() {
    let mut server = Server::new();
    let token = server.token("ann", json!({}));
    let call = |method: &str, params| {
        post(&server.listener, &token, &json!({"id": "a", "method": method, "params": params}))
    };
    let thread = call("thread/start", json!({}))["result"]["thread"].take();
    assert_eq!(thread["owner"], "ann");
    let turn = json!({"threadId": thread["id"], "turnId": "t", "items": [user("Hi")]});
    call("turn/open", json!({"threadId": thread["id"], "turnId": "t"}));
    let batch = json!([{"id": 1, "method": "item/append", "params": turn}, {"id": 2, "method": "store/vacuum"}]);
    let replies = post(&server.listener, &token, &batch);
    assert_eq!(
        (replies[0]["result"].is_object(), &replies[1]["error"]["data"]["kind"]),
        (true, &json!("forbidden"))
    );
    assert_eq!(server.operator.whole(&text(&thread["id"]))["turns"][0]["status"], "inProgress");

    assert!(server.listener.http("POST /rpc", &[], "{").1.contains("parseError"));
    assert_eq!(server.listener.http("POST /rpc", &[], r#"{"method": "initialized"}"#).0, 204);
    assert_eq!(server.listener.http("POST /rpc", &[], "").0, 400);
}

#[test]
fn every_route_but_the_probes_is_closed() {
    let home = Home::new();
    let listener =
        home.listen(&["--ws-auth", "capability-token", "--allow-origin", "https://app.example"]);
    for request in ["POST /rpc", "GET /rpc", "GET /metrics", "GET /", "GET /anything"] {
        assert_eq!(listener.http(request, &[], "").0, 401, "{request}");
        assert_eq!(
            listener.http(request, &[("authorization", "Bearer wrong")], "").0,
            401,
            "{request}"
        );
    }
    assert_eq!(
        (listener.http("GET /healthz", &[], "").0, listener.http("GET /readyz", &[], "").0),
        (200, 200)
    );

    let bearer = format!("Bearer {}", token_of(&mut home.connect(), "ann", json!({})));
    assert_eq!(listener.http("GET /metrics", &[("authorization", &bearer)], "").0, 403);
    let from = |origin| {
        listener.http(
            "POST /rpc",
            &[("authorization", &bearer), ("origin", origin)],
            r#"{"id":1,"method":"thread/list"}"#,
        )
    };
    assert_eq!(from("https://other.example").0, 403);
    assert!(
        from("https://app.example").1.contains("access-control-allow-origin: https://app.example")
    );

    // One's own programs need no token, and a page whose name leads to loopback is none of them.
    let trusting = home.listen(&[]);
    assert_eq!(trusting.http("GET /metrics", &[], "").0, 200);
    assert_eq!(trusting.http("GET /metrics", &[("host", "page.example")], "").0, 401);
}
