use serde_json::json;

use super::*;
use crate::model::{Json, Settings};

const THREAD: &str = "01990000-0000-7000-8000-000000000000";

fn read<T: serde::de::DeserializeOwned>(value: &serde_json::Value) -> T {
    Json::of(value).parse().unwrap()
}

#[test]
fn an_error_round_trips_with_its_data() {
    let error = Error::new(ErrorKind::Conflict, "it moved").with("seq", 4);
    let wire =
        json!({"code": -32600, "message": "it moved", "data": {"kind": "conflict", "seq": 4}});
    assert_eq!(serde_json::to_value(&error).unwrap(), wire);
    assert_eq!(read::<Error>(&wire), error);
}

#[test]
fn an_error_of_an_unknown_kind_or_of_none_is_still_read() {
    for data in [json!({"kind": "fromTheFuture"}), json!({})] {
        let error: Error = read(&json!({"code": 1, "message": "no", "data": data}));
        assert_eq!(error, Error::new(ErrorKind::Internal, "no"));
    }
}

#[test]
fn null_clears_where_leaving_out_keeps() {
    let update: GitInfoUpdate = read(&json!({"sha": null, "branch": "main"}));
    assert_eq!(update.sha, Some(None));
    assert_eq!(update.branch, Some(Some("main".into())));
    assert_eq!(update.origin_url, None);
    assert_eq!(Json::of(&update).as_str(), r#"{"sha":null,"branch":"main"}"#);
}

#[test]
fn params_change_only_the_settings_that_they_give() {
    let before =
        Settings { cwd: "/work".into(), model: Some("small".into()), ..Settings::default() };
    let params: ThreadSettingsUpdateParams = read(&json!({
        "threadId": THREAD, "model": null, "effort": "low", "sandbox": "workspace-write", "unknown": 1,
    }));
    let mut after = before.clone();
    params.apply_to(&mut after);
    let sandbox_policy = Some(Json::of(&json!({"type": "workspaceWrite"})));
    assert_eq!(after, Settings { effort: Some("low".into()), sandbox_policy, ..before });
}

#[test]
fn a_value_from_a_later_server_reads_as_unknown() {
    assert_eq!(read::<ThreadStartReason>(&json!("cloned")), ThreadStartReason::Unknown);
    assert_eq!(read::<FactKind>(&json!("promise")), FactKind::Unknown);
}
