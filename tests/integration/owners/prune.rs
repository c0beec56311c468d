use super::*;

fn import(connection: &mut Connection, key: &str, owner: Option<&str>, at: i64) -> String {
    let events = [json!({"atMs": at * 1000, "change": {"settings": {"cwd": "/p"}}})];
    let params = json!({"externalId": key, "owner": owner, "header": {"createdAtMs": at * 1000}, "events": events});
    text(&connection.call("thread/import", params)["threadId"])
}

pub fn pruning_takes_the_matches_and_their_children(home: &Home) {
    let mut operator = home.connect();
    let (old, recent) = (
        import(&mut operator, "old", Some("ann"), 100),
        import(&mut operator, "recent", Some("ann"), 200),
    );
    let (others, plain) =
        (import(&mut operator, "old", Some("bob"), 100), import(&mut operator, "old", None, 100));
    let child =
        text(&operator.call("thread/start", json!({"parentThreadId": old}))["thread"]["id"]);
    let grandchild =
        text(&operator.call("thread/start", json!({"parentThreadId": child}))["thread"]["id"]);
    operator.exchange(&grandchild, "walrus");
    operator.call("thread/archive", json!({"threadId": child}));
    operator.call("thread/start", json!({"owner": "ann", "ephemeral": true}));

    for wrong in [
        json!({}),
        json!({"dryRun": false}),
        json!({"owner": "ann", "updatedBefor": 1}),
        json!({"updatedBefore": 1_772_323_200_000_i64}),
    ] {
        assert_eq!(operator.refusal("thread/prune", wrong), "invalidParams");
    }
    let mut prune = |params| operator.call("thread/prune", params)["deleted"].take();
    assert_eq!(prune(json!({"updatedBefore": 200, "dryRun": true})), 5);
    assert_eq!(prune(json!({"owner": "ann", "updatedBefore": 200})), 3);
    assert_eq!(operator.call("item/search", json!({"query": "walrus"}))["data"], json!([]));
    let mut left: Vec<_> =
        operator.all_pages("thread/list", json!({})).iter().map(|it| text(&it["id"])).collect();
    left.sort();
    assert_eq!(left, [recent, others, plain]);
    assert_eq!(home.json(&["prune", "--owner", "ann"])["deleted"], 2);
    assert!(
        home.ok(&["prune", "--older-than", "90d", "--dry-run"]).contains("Would delete 2 threads")
    );
    assert!(home.fails(2, &["prune", "--older-than", "6m"]).contains("6mo"));
    home.fails(2, &["prune"]);
    home.ok(&["verify"]);
}

#[test]
fn on_sled_pruning_takes_the_matches_and_their_children() {
    pruning_takes_the_matches_and_their_children(&Home::new());
}

#[test]
fn a_prune_that_is_killed_leaves_no_child_without_its_parent() {
    let home = Home::new();
    let mut operator = home.connect();
    for key in 0..150 {
        let parent = import(&mut operator, &key.to_string(), None, 100);
        operator.call("thread/start", json!({"parentThreadId": parent, "subscribe": false}));
    }
    let daemon = home.daemon_pid().and_then(rustix::process::Pid::from_raw).unwrap();
    operator.request("thread/prune", json!({"updatedBefore": 200}));
    operator.wait_for("thread/deleted");
    rustix::process::kill_process(daemon, rustix::process::Signal::KILL).unwrap();
    eventually("the daemon is dead", || !home.is_owned());

    // The children are too young to match by themselves.
    home.connect().call("thread/prune", json!({"updatedBefore": 200}));
    assert_eq!(home.json(&["list"])["data"], json!([]));
    home.ok(&["verify"]);
}
