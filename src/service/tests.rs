//! What the service lets go of when a client never finishes, which no reply shows.

use std::{sync::Arc, time::Duration};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{methods::*, *};
use crate::{config::ClientConfig, model::Json, protocol::ErrorKind};

async fn open() -> (Service, Arc<Peer>, TempDir) {
    let home = tempfile::tempdir().unwrap();
    let config = ServiceConfig {
        home: home.path().to_owned(),
        store_url: None,
        anchor: crate::platform::Anchor::open(home.path()).unwrap().into(),
        on_progress: std::sync::Arc::new(drop),
    };
    let (service, peer) =
        (Service::open(config).await.unwrap(), Peer::new(ClientConfig::default(), None));
    peer.identify(Identity::default());
    service.connect(&peer);
    (service, peer, home)
}

fn params<P: DeserializeOwned>(value: Value) -> P {
    Json::of(&value).parse().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_its_agent_never_answers_is_forgotten_once_its_turn_has_ended() {
    let (service, peer, _home) = open().await;
    let caller = Caller::new(peer, false, ());
    agent_attach(&service, &caller, params(json!({"name": "mute"}))).await.unwrap();
    let thread = thread_start(&service, &caller, params(json!({}))).await.unwrap().base.thread.id;
    let start = json!({"threadId": thread, "input": [{"type": "text", "text": "Hi"}]});
    let turn = turn_start(&service, &caller, params(start)).await.unwrap().turn.id;
    assert_eq!(service.broker.forget_ended_runs(), 1);

    let close = json!({"threadId": thread, "turnId": turn});
    turn_close(&service, &caller, params(close)).await.unwrap();
    assert_eq!(service.broker.forget_ended_runs(), 0);
    service.shutdown().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_abandoned_backup_stops_holding_up_a_vacuum() {
    let (service, peer, _home) = open().await;
    let caller = Caller::new(peer, false, ());
    let thread = thread_start(&service, &caller, params(json!({}))).await.unwrap().base.thread.id;
    let items = vec![json!({"type": "agentMessage", "text": "More."}); 1500];
    let record = json!({"threadId": thread, "items": items});
    turn_record(&service, &caller, params(record)).await.unwrap();
    let cursor = store_backup(&service, &caller, params(json!({}))).await.unwrap().next_cursor;
    let vacuum = async || store_vacuum(&service, &caller, params(json!({}))).await;

    service.backups.end_abandoned(ABANDONED_AFTER);
    assert_eq!(vacuum().await.unwrap_err().kind, ErrorKind::Busy);
    service.backups.end_abandoned(Duration::ZERO);
    vacuum().await.unwrap();
    let late = store_backup(&service, &caller, params(json!({"cursor": cursor}))).await;
    assert!(late.unwrap_err().message.contains("start again"));
    service.shutdown().await;
}
