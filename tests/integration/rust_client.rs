//! The library's own client.

use threadle::{
    Options, Server,
    client::{Client, Error},
    model::{Json, TurnStatus},
    protocol::*,
};

use crate::harness::*;

async fn connect(home: &Home) -> Client {
    let mut options = Options::new(&home.data);
    options.executable = BINARY.into();
    Client::connect(&options, "agent").await.unwrap()
}

#[tokio::test]
async fn an_agent_on_the_daemon_answers_an_editor_on_a_websocket() -> Result<(), Error> {
    let home = Home::new();
    let agent = connect(&home).await;
    let listener = home.listen(&[]);
    let editor = Client::websocket(&listener.url, None, "editor").await?;
    let (mut work, mut news) = (agent.events(), editor.events());
    agent.call_raw("agent/attach", json!({"name": "echo"})).await?;

    let thread_id = editor.call(ThreadStartParams::default()).await?.thread.id;
    let input = vec![Json::of(&json!({"type": "text", "text": "Hi"}))];
    let ask = editor.call(TurnStartParams { thread_id, input, ..Default::default() });
    let answer = async {
        loop {
            if let Some((id, run)) = work.next().await?.request::<TurnRunParams>()? {
                agent.answer(&id, json!({})).await?;
                return agent.call(TurnCloseParams::new(thread_id, run.turn_id)).await;
            }
        }
    };
    tokio::try_join!(ask, answer)?;
    assert_eq!(
        news.wait_for::<TurnCompletedNotification>().await?.turn.status,
        TurnStatus::Completed
    );
    editor.close().await?;
    agent.close().await
}

#[tokio::test]
async fn errors_tell_a_refusal_from_a_lost_connection() {
    let home = Home::new();
    let client = connect(&home).await;
    let mut events = client.events();
    let refusal = client.call(ThreadReadParams::default()).await.unwrap_err();
    assert_eq!(refusal.kind(), Some(ErrorKind::NotFound));

    let listener = home.listen(&[]);
    let refusal = Client::websocket(&listener.url, Some("wrong"), "editor").await.unwrap_err();
    assert!(refusal.to_string().contains("401"), "{refusal}");

    home.kill_daemon();
    assert!(matches!(client.call(ThreadListParams::default()).await, Err(Error::Connection(_))));
    assert!(matches!(events.next().await, Err(Error::Connection(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_was_dropped_can_be_opened_again() -> Result<(), Error> {
    let home = Home::new();
    for round in 0..3 {
        let server = Server::open(&Options::new(&home.data)).await?;
        let client = Client::embedded(&server, "agent").await?;
        assert_eq!(client.call(ThreadListParams::default()).await?.data.len(), round);
        client.call(ThreadStartParams::default()).await?;
        drop(server);
    }
    Ok(())
}

#[tokio::test]
async fn a_guard_stops_a_fork() -> Result<(), Error> {
    let home = Home::new();
    let (guard, editor) = (connect(&home).await, connect(&home).await);
    let thread_id = editor.call(ThreadStartParams::default()).await?.thread.id;
    let mut events = guard.events();
    let mut params = ThreadGuardParams::new(thread_id);
    params.timeout_ms = Some(60_000);
    guard.call(params).await?;
    let answer = async {
        loop {
            if let Some((id, asked)) = events.next().await?.request::<ThreadChangingParams>()? {
                assert_eq!(asked.operation, ThreadOperation::Fork);
                return guard.answer(&id, ThreadChangingResponse::veto("not now")).await;
            }
        }
    };
    let fork = editor.call(ThreadForkParams { thread_id, ..Default::default() });
    let (fork, answered) = tokio::join!(fork, answer);
    assert_eq!(fork.unwrap_err().kind(), Some(ErrorKind::Vetoed));
    answered
}
