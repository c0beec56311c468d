use super::*;

#[test]
fn metrics_count_requests_errors_syncs_and_sizes() {
    let mut server = Server::new();
    server.operator.thread_of(&["a", "b"]);
    server.operator.refusal("thread/read", json!({"threadId": uuid::Uuid::now_v7()}));
    server.listener.open_with("wrong").err().unwrap();
    server.operator.call("item/search", json!({"query": "a"}));
    let (_, metrics) = server.listener.http("GET /metrics", &[], "");
    for line in [
        r#"threadle_requests_total{method="turn/record"} 2"#,
        r#"threadle_errors_total{method="thread/read",kind="notFound"} 1"#,
        r#"threadle_request_seconds_count{method="thread/start"} 1"#,
        "threadle_sync_seconds_count 3",
        "threadle_refused_connections_total 1",
        "threadle_index_lag_threads 0",
        "threadle_connections 2",
    ] {
        assert!(metrics.lines().any(|given| given == line), "{line} is not in {metrics}");
    }
    assert!(
        metrics.contains("\nthreadle_store_bytes ") && !metrics.contains("_bytes 0\n"),
        "{metrics}"
    );
}

#[test]
fn the_log_has_a_level_and_a_json_form_with_refusals_and_no_content() {
    let home =
        Home::new().with_env("THREADLE_LOG", "debug").with_env("THREADLE_LOG_FORMAT", "json");
    let listener = home.listen(&[]);
    let token = token_of(&mut home.connect(), "ann", json!({}));
    let mut ann = listener.connect_with(&token);
    ann.thread_of(&["confidential"]);
    ann.refusal("store/vacuum", json!({}));
    listener.open_with("mistyped").err().unwrap();

    let log = std::fs::read_to_string(home.data.join("daemon.log")).unwrap() + &listener.log();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let has = |message: &str, name: &str, value: Value| {
        events.iter().any(|it| it["message"] == message && it[name] == value)
    };
    assert!(has("answered", "method", json!("turn/record")), "{log}");
    assert!(
        has("refused a call", "method", json!("store/vacuum"))
            && has("refused a client", "status", json!(401)),
        "{log}"
    );
    assert!(
        [&token, "confidential", "mistyped"].iter().all(|secret| !log.contains(secret)),
        "{log}"
    );
    assert!(
        Home::new()
            .with_env("THREADLE_LOG", "loud")
            .fails(2, &["list"])
            .contains("THREADLE_LOG must be")
    );
}

#[test]
fn a_listener_outlives_its_daemon_and_is_ready_only_while_the_store_opens() {
    let mut server = Server::new();
    let (token, thread) = (server.token("ann", json!({})), server.operator.thread_of(&["a"]));
    server.home.kill_daemon();
    assert_eq!(server.listener.connect().history(&thread), ["a?", "a."]);
    server.home.stop_daemon();
    assert_eq!(server.home.daemon_pid(), None);

    let manifest = server.home.data.join("store/manifest.json");
    let sound = std::fs::read(&manifest).unwrap();
    std::fs::write(&manifest, r#"{"format": 1000}"#).unwrap();
    assert_eq!(server.listener.http("GET /readyz", &[], "").0, 503);
    assert_eq!(server.listener.http("GET /healthz", &[], "").0, 200);
    std::fs::write(&manifest, sound).unwrap();
    eventually("it is ready", || server.listener.http("GET /readyz", &[], "").0 == 200);
    server.listener.connect_with(&token).start_thread();
}

#[test]
fn a_daemon_that_would_ignore_the_token_is_refused() {
    use std::io::{BufRead, BufReader, Write};

    let server = Server::new();
    server.home.stop_daemon();
    let socket =
        std::os::unix::net::UnixListener::bind(server.home.data.join("daemon.sock")).unwrap();
    let older = std::thread::spawn(move || {
        let (mut client, _) = socket.accept().unwrap();
        BufReader::new(&client).read_line(&mut String::new()).unwrap();
        let status = json!({"pid": 0, "version": "0.1.1", "store": "sled", "connections": 0, "busy": true, "startedAt": 0});
        writeln!(client, "{}", json!({"welcome": status})).unwrap();
    });
    let (status, response) =
        server.listener.http("GET /metrics", &[("authorization", "Bearer any")], "");
    assert!(status == 503 && response.contains("older version"), "{response}");
    older.join().unwrap();
}
