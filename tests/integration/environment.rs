//! What a client can learn of the server's settings.

use crate::harness::*;

#[test]
fn each_connection_is_told_of_its_own_model_and_never_of_the_key() {
    let home = Home::new();
    let mut bare = home.connect();
    let mut process = home.command(&["app-server"]);
    process.envs([
        ("THREADLE_MODEL_URL", "http://127.0.0.1:1/v1"),
        ("THREADLE_MODEL", "small"),
        ("THREADLE_API_KEY", "sk-unseen"),
        ("THREADLE_CONTEXT_WINDOW", "8000"),
    ]);
    let mut modelled = Connection::stdio(&mut process).initialized();

    assert_eq!(bare.call("model/list", json!({}))["data"][0]["model"], "none");
    assert_eq!(bare.call("config/read", json!({}))["config"]["model"], Value::Null);

    let models = modelled.call("model/list", json!({}));
    let config = modelled.call("config/read", json!({}));
    assert_eq!(models["data"][0]["model"], "small");
    assert_eq!(config["config"], json!({"model": "small", "model_context_window": 8000}));
    assert!(!format!("{models}{config}").contains("sk-unseen"));
}
