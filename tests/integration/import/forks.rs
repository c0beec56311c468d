//! `thread/import` with `forkOf`.

use super::*;

#[test]
fn a_fork_is_imported_onto_any_branch_of_its_source() {
    let home = Home::new();
    let mut server = home.connect();
    let changes = [
        json!({"turnStarted": {"turnId": "own"}}),
        json!({"item": with_id(user("Add stripes"))}),
        json!({"turnEnded": {"turnId": "own", "status": "completed"}}),
    ];
    let batch = json!({
        "externalId": "striped",
        "forkOf": {"externalId": "claude-code:branches-1", "lastItemId": "a3"},
        "events": changes.map(|change| json!({"atMs": 1, "change": change})),
    });
    let refused = server.call_err("thread/import", batch.clone());
    assert!(text(&refused["message"]).contains("import it first"), "{refused}");

    let source = &import(&home, &fixture("claude-code/branches.jsonl"))["id"];
    let id = server.call("thread/import", batch)["threadId"].take();
    let fork = read(&mut server, &id);
    assert_eq!(&fork["forkedFromId"], source);
    assert_eq!(
        history(&fork),
        ["Name the shop", "Cartwheel.", "Make it blue", "It is blue.", "Add stripes"]
    );
}
