//! A preview foretells the compaction.

use super::*;
use crate::compaction::command;

fn long_thread(conn: &mut Connection) -> String {
    let turn = |at| {
        json!([
            user(&format!("Paint hat number {at}.")),
            command(&format!("c{at}"), 60),
            agent_says("Painted.")
        ])
    };
    thread_with(conn, (0..30).map(turn))
}

#[test]
fn a_preview_names_the_items_that_the_same_compaction_masks_and_folds() {
    let home = Home::new();
    let mut conn = home.connect();
    for (mut params, masks, folds) in [
        (json!({"targetTokens": 6000}), true, false),
        (json!({"targetTokens": 700, "keepRecentTokens": 10}), false, true),
        (json!({"summary": "Hats were painted.", "keepRecentTokens": 1400}), false, true),
    ] {
        let thread = long_thread(&mut conn);
        params["threadId"] = thread.as_str().into();
        let preview = conn.call("thread/compact/preview", params.clone());
        assert_eq!(conn.call("thread/compact", params)["tokensAfter"], preview["tokensAfter"]);

        let audit = conn.call("thread/audit", json!({"threadId": thread}));
        assert_eq!([&audit["masked"], &audit["folded"]], [&preview["masked"], &preview["folded"]]);
        let dropped =
            list(&audit["compactions"][0]["facts"]).iter().filter(|it| it["verdict"] == "dropped");
        assert_eq!(Value::from_iter(dropped.cloned()), preview["dropped"]);
        let (masked, folded) = (list(&preview["masked"]), list(&preview["folded"]));
        assert!((!masks || !masked.is_empty()) && folds != folded.is_empty(), "{preview}");

        let (now, whole) = (context(&mut conn, &thread), conn.whole(&thread));
        for turn in &list(&whole["turns"])[..30] {
            for item in list(&turn["items"]) {
                let place = json!({"turnId": turn["id"], "itemId": item["id"]});
                let shown = list(&now["items"]).iter().find(|it| it["id"] == item["id"]);
                assert_eq!(folded.contains(&place), shown.is_none());
                assert_eq!(masked.contains(&place), shown.is_some_and(|shown| shown != item));
            }
        }
    }
}

#[test]
fn a_preview_calls_no_model_and_fails_where_the_compaction_would() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = long_thread(&mut conn);

    let params = json!({"threadId": thread, "strategy": "model", "targetTokens": 3000});
    let preview = conn.call("thread/compact/preview", params);
    assert_has(&preview["dropped"], &["Paint hat number 3.", "unknown"], &["dropped"]);
    assert!(preview["tokensAfter"].as_u64().unwrap() <= 3000);
    let params = json!({"threadId": thread, "targetTokens": 1});
    assert_eq!(conn.refusal("thread/compact/preview", params), "cannotCompact");
}
