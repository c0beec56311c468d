use super::*;

/// Each row's key, as its values with spaces between, and its tokens.
fn report(connection: &mut Connection, params: Value) -> Vec<(String, u64)> {
    let row = |row: &Value| {
        let key: Vec<_> = row["key"].as_object().unwrap().values().map(text).collect();
        (key.join(" "), row["usage"]["totalTokens"].as_u64().unwrap())
    };
    list(&connection.call("usage/read", params)["data"]).iter().map(row).collect()
}

fn total(connection: &mut Connection, params: Value) -> u64 {
    report(connection, params).iter().map(|(_, tokens)| tokens).sum()
}

fn spend(connection: &mut Connection, thread: &str, turn: &str, count: u64) {
    connection.call(
        "turn/record",
        json!({"threadId": thread, "turnId": turn, "items": [user(turn)], "usage": tokens(count)}),
    );
}

pub fn each_call_counts_once(home: &Home) {
    let mut connection = home.connect();
    let thread = text(&connection.call("thread/start", json!({"model": "small"}))["thread"]["id"]);
    spend(&mut connection, &thread, "one", 105);
    connection.call("thread/settings/update", json!({"threadId": thread, "model": "large"}));
    spend(&mut connection, &thread, "two", 420);
    assert_eq!(total(&mut connection, json!({})), 525);

    let fork = connection.fork_of(&thread, json!({}));
    connection.call("thread/revert", json!({"threadId": thread, "beforeTurnId": "two"}));
    assert_eq!(total(&mut connection, json!({})), 525);
    spend(&mut connection, &fork, "three", 7);
    let reply =
        json!({"role": "assistant", "model": "named", "content": [{"type": "text", "text": "Hi"}]});
    connection.call(
        "turn/record",
        json!({"threadId": thread, "format": "anthropic", "items": [reply], "usage": {"input_tokens": 1}}),
    );
    let by_model =
        [("large", 427), ("small", 105), ("named", 1)].map(|(key, count)| (key.to_owned(), count));
    assert_eq!(report(&mut connection, json!({"groupBy": ["model"]})), by_model);
    assert_eq!(
        report(&mut connection, json!({"groupBy": ["thread"]})),
        [(thread.clone(), 526), (fork.clone(), 7)]
    );
    assert_eq!(total(&mut connection, json!({"threadId": fork})), 7);

    let passing = connection.fork_of(&thread, json!({"ephemeral": true}));
    spend(&mut connection, &passing, "four", 9);
    assert_eq!(
        (total(&mut connection, json!({"threadId": passing})), total(&mut connection, json!({}))),
        (9, 533)
    );
    connection.call("thread/delete", json!({"threadId": fork}));
    connection.call("store/vacuum", json!({}));
    home.kill_daemon();
    assert_eq!(total(&mut home.connect(), json!({})), 526);
}

#[test]
fn on_sled_each_call_counts_once() {
    each_call_counts_once(&Home::new());
}

#[test]
fn any_period_and_place_gives_the_sum_of_its_calls() {
    let home = Home::new();
    let mut connection = home.connect();
    let times = [-1, 0, 1, 899, 900, DAY - 1, DAY, DAY + 5000, 3 * DAY + 1];
    let cwd = |n: usize| ["/a/x", "/a/y/z", "/b"][n % 3];
    for (n, time) in times.into_iter().enumerate() {
        Session { tokens: 1 << n, ..Session::new(&n.to_string(), cwd(n), MARCH + time) }
            .import(&mut connection);
    }
    let bounds = [-DAY, 0, 1, 900, DAY, DAY + 5001, 9 * DAY];
    for (since, until) in
        bounds.iter().flat_map(|since| bounds.iter().map(move |until| (*since, *until)))
    {
        for (under, groups) in [
            ("/", json!([])),
            ("/a", json!(["day"])),
            ("/a/y", json!(["cwd"])),
            ("/b", json!(["thread"])),
        ] {
            let params = json!({"since": MARCH + since, "until": MARCH + until, "under": under, "groupBy": groups});
            if since > until {
                assert_eq!(connection.refusal("usage/read", params), "invalidParams");
                continue;
            }
            let passes =
                |n: &usize| (since..until).contains(&times[*n]) && cwd(*n).starts_with(under);
            let expected: u64 = (0..times.len()).filter(passes).map(|n| 1 << n).sum();
            assert_eq!(total(&mut connection, params.clone()), expected, "{params}");
        }
    }
    let first_day = |connection: &mut Connection, zone: Value| {
        report(connection, json!({"groupBy": ["day"], "timeZone": zone})).remove(0)
    };
    assert_eq!(first_day(&mut connection, Value::Null), ("2026-02-28".to_owned(), 1));
    assert_eq!(first_day(&mut connection, json!("-00:15")), ("2026-02-28".to_owned(), 15));
    assert_eq!(first_day(&mut connection, json!("+05:30")), ("2026-03-01".to_owned(), 31));
    assert_eq!(
        connection.refusal("usage/read", json!({"timeZone": "../../etc/passwd"})),
        "invalidParams"
    );
}

#[test]
fn a_long_thread_is_counted_in_steps_and_a_redacted_folder_leaves_the_sums() {
    let home = Home::new();
    let mut connection = home.connect();
    let thread = Session::new("Long", "/clients/hush-hush", MARCH).import(&mut connection);
    let usage = |n: u64| json!({"atMs": (MARCH + n as i64 * 1000) * 1000, "change": {"usage": {"turnId": "t", "turn": tokens(n)}}});
    connection.call(
        "thread/import",
        json!({"externalId": "Long", "events": Vec::from_iter((1..=1300).map(usage))}),
    );
    assert_eq!(
        report(&mut connection, json!({"groupBy": ["cwd"]})),
        [("/clients/hush-hush".to_owned(), 1300)]
    );

    connection.call("store/redact", json!({"text": "hush-hush"}));
    connection.call("store/vacuum", json!({}));
    assert_eq!(home.files_holding("hush-hush"), [] as [std::path::PathBuf; 0]);
    assert_eq!(total(&mut connection, json!({"threadId": thread})), 1300);
}

#[test]
fn the_command_draws_a_chart_and_takes_a_file() {
    let home = Home::new().with_env("TZ", "UTC");
    let mut connection = home.connect();
    Session { tokens: 4000, items: vec![edit("a.rs")], ..Session::new("One", "/p", MARCH) }
        .import(&mut connection);
    Session { tokens: 1000, model: "large", ..Session::new("Two", "/p", MARCH + DAY) }
        .import(&mut connection);
    let chart = home.ok(&["usage"]);
    let lines: Vec<_> =
        chart.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        lines[1..],
        [
            "2026-03-01 4,000 0 0 4,000 ████████████████",
            "2026-03-02 1,000 0 0 1,000 ████",
            "Total 5,000 0 0 5,000"
        ]
    );
    let rows = home.json(&["usage", "--by", "model", "--file", "a.rs"])["data"].take();
    assert_eq!((list(&rows).len(), &rows[0]["key"]), (1, &json!({"model": "small"})));
}
