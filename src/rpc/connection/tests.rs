use serde_json::{Value, json};

use super::*;
use crate::{
    config::ClientConfig,
    rpc::Home,
    service::{Service, ServiceConfig},
};

/// The lines that a client gets for `messages`, with no socket between it and the service.
async fn replies(messages: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::prepare(folder.path()).unwrap();
    let config = ServiceConfig {
        home: home.path().to_owned(),
        store_url: None,
        anchor: crate::platform::Anchor::open(home.path()).unwrap().into(),
        on_progress: std::sync::Arc::new(drop),
    };
    let dispatcher = Arc::new(Dispatcher::new(Service::open(config).await.unwrap(), &home));
    let peer = Peer::new(ClientConfig::default(), None);
    let mut connection = Connection::new(dispatcher.clone(), peer.clone());
    let hello =
        r#"{"id":0,"method":"initialize","params":{"clientInfo":{"name":"t","version":"1"}}}"#;
    let mut lines = Vec::new();
    for message in [hello].iter().chain(messages) {
        connection.receive(Connection::parse(message.as_bytes())).await;
        let batch = peer.outbox().next_batch().await;
        lines.extend(batch.iter().map(|line| String::from_utf8(line.bytes().to_vec()).unwrap()));
    }
    connection.close().await;
    dispatcher.service().shutdown().await;
    lines.split_off(1)
}

#[tokio::test(flavor = "multi_thread")]
async fn results_and_errors_need_no_socket() {
    let wrong = r#"{"id":2,"method":"thread/read","params":{"threadId":7}}"#;
    let replies = replies(&[r#"{"id":1,"method":"agent/list"}"#, wrong]).await;
    let [listed, refused] = [0, 1].map(|at| serde_json::from_str::<Value>(&replies[at]).unwrap());
    assert_eq!(listed, json!({"jsonrpc": "2.0", "id": 1, "result": {"data": []}}));
    assert_eq!(refused["error"]["code"], -32602);
    assert_eq!(refused["error"]["data"], json!({"kind": "invalidParams"}));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_id_is_echoed_as_it_was_written() {
    for id in ["7", r#""a""#, "-1", "1.50", "18446744073709551616", r#""\u0041""#, "null"] {
        let replies = replies(&[&format!(r#"{{"id":{id},"method":"agent/list"}}"#)]).await;
        assert!(
            replies[0].starts_with(&format!(r#"{{"jsonrpc":"2.0","id":{id},"result""#)),
            "{id}"
        );
    }
}
