use super::*;

fn hits(home: &Home, args: &[&str]) -> Vec<Value> {
    list(&home.json(&[&["search"], args].concat())["data"]).to_vec()
}

#[test]
fn the_edits_of_a_file_come_with_their_prompts_and_a_command_that_opens_them() {
    let home = Home::new();
    let mut connection = home.connect();
    let items =
        vec![user("Make the lexer skip comments"), edit("src/lexer.rs"), agent_says("Done")];
    Session { items, ..Session::new("Lexer", "/p", MARCH) }.import(&mut connection);
    let items = vec![user("What is in src/lexer.rs?"), printed("cat src/lexer.rs", "fn lex() {}")];
    Session { items, ..Session::new("Reader", "/p", MARCH) }.import(&mut connection);

    let [hit] = &hits(&home, &["--file", "lexer.rs"])[..] else { panic!("one edit") };
    assert_eq!(
        (&hit["prompt"]["text"], &hit["files"], &hit["createdAt"]),
        (&json!("Make the lexer skip comments"), &json!(["/p/src/lexer.rs"]), &json!(MARCH))
    );
    let said = home.ok(&["search", "--file", "/p/src/lexer.rs"]);
    let command: Vec<_> = said.split_once("threadle ").unwrap().1.split_whitespace().collect();
    let shown = home.ok(&command);
    assert!(
        shown.contains("skip comments") && shown.contains("+new") && shown.contains("Done"),
        "{shown}"
    );
    assert!(!home.ok(&[&command[..], &["-C", "0"]].concat()).contains("Done"));
}

#[test]
fn hits_are_spread_over_threads_and_what_was_said_comes_before_what_was_printed() {
    let home = Home::new();
    let mut connection = home.connect();
    let items = vec![printed("cat retry.rs", "let backoff = backoff.next(); // backoff"); 12];
    let noisy = Session { items, ..Session::new("Noisy", "/p", MARCH) }.import(&mut connection);
    for (n, name) in ["A", "B", "C"].into_iter().enumerate() {
        let items = vec![agent_says(
            "We chose a fixed backoff, since the queue is short and the server says when to come back.",
        )];
        Session { items, ..Session::new(name, "/p", MARCH + n as i64 * DAY) }
            .import(&mut connection);
    }
    let types: Vec<_> =
        hits(&home, &["backoff", "-n", "5"]).iter().map(|hit| text(&hit["type"])).collect();
    assert_eq!(
        types,
        ["agentMessage", "agentMessage", "agentMessage", "commandExecution", "commandExecution"]
    );
    assert_eq!(hits(&home, &["backoff"]).len(), 10, "one thread fills what the others leave");

    let paged = connection
        .all_pages("item/search", json!({"query": "backoff", "perThread": 3, "limit": 2}));
    assert_eq!((paged.len(), paged.iter().filter(|hit| hit["threadId"] == noisy).count()), (6, 3));
    let day = json!({"query": "backoff", "since": MARCH + DAY, "until": MARCH + 2 * DAY});
    assert_eq!(connection.all_pages("item/search", day).len(), 1);
}

#[test]
fn a_slip_is_corrected_and_an_exact_form_comes_first_and_is_marked() {
    let home = Home::new();
    let mut connection = home.connect();
    let mut items = vec![agent_says("Proceed, proceed. Proceeding."); 30];
    items.push(agent_says(
        "The telemetry job runs nightly, and the proceeds go to the shared account of the team.",
    ));
    Session { items, ..Session::new("One", "/p", MARCH) }.import(&mut connection);

    let ran = home.run(&["search", "telemtry"]);
    assert!(
        ran.stdout.contains("telemetry job") && ran.stderr.contains("`telemtry`, so `telemetry`"),
        "{ran:?}"
    );
    let found = hits(&home, &["proceeds"]);
    assert_eq!(found[0]["itemId"], "item-30");
    assert!(found.iter().all(|hit| !list(&hit["highlights"]).is_empty()));
}

#[test]
fn a_wrong_filter_is_named_and_threads_are_found_by_what_they_are_called() {
    let home = Home::new();
    let mut connection = home.connect();
    let session = Session {
        header: json!({"originator": "aider"}),
        items: vec![user("Hello")],
        ..Session::new("Quarterly invoices", "/code/ledger", MARCH)
    };
    let thread = session.import(&mut connection);
    for query in ["invoices", "ledger", "aider", &thread[28..]] {
        assert_eq!(home.json(&["search", query])["threadIds"], json!([thread]), "{query}");
    }
    assert!(home.fails(2, &["search", "hello", "--type", "user"]).contains("userMessage"));
    assert!(home.run(&["search", "hello", "--cwd", "/code"]).stderr.contains("--under"));
    assert_eq!(hits(&home, &["hello", "--under", "/code"]).len(), 1);
}
