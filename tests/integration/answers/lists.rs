use super::*;

fn names(connection: &mut Connection, params: Value) -> Vec<String> {
    connection.all_pages("thread/list", params).iter().map(|thread| text(&thread["name"])).collect()
}

/// For a store of an older format: its threads are in the newer listings.
pub fn assert_every_thread_is_indexed(home: &Home) {
    let mut connection = home.connect();
    let threads = connection.all_pages("thread/list", json!({}));
    assert!(!threads.is_empty());
    for thread in &threads {
        for filter in [
            json!({"under": thread["cwd"]}),
            json!({"originators": [thread["originator"]], "sortKey": "updated_at"}),
        ] {
            assert!(
                connection
                    .all_pages("thread/list", filter)
                    .iter()
                    .any(|it| it["id"] == thread["id"]),
                "{thread}"
            );
        }
    }
}

/// Enough threads that a short walk does not see them all.
pub fn every_filter_gives_what_a_walk_of_all_would(home: &Home) {
    const THREADS: i64 = 300;
    let mut connection = home.connect();
    let name = |n: i64| format!("thread {n}{}", if n % 130 == 0 { " of zebras" } else { "" });
    // Threads change in another order than they are created in.
    let updated = |n: i64| MARCH + THREADS + (n * 7) % THREADS;
    for n in 0..THREADS {
        let (name, cwd) = (name(n), format!("/work/project-{}/{}", n % 3, n % 2));
        let mut metadata =
            json!({"team": format!("t{}", n % 5), "n": n, "nested": {"even": n % 2 == 0}});
        if n % 100 == 1 {
            (0..20).for_each(|key| metadata[format!("key-{key}")] = json!(key));
        }
        let header = json!({"createdAtMs": (MARCH + n) * 1000, "metadata": metadata,
                            "projectId": format!("p{}", n % 7), "originator": format!("tool-{}", n % 4)});
        let mut session = Session { header, ..Session::new(&name, &cwd, updated(n)) };
        session.items.extend((n % 140 == 0).then(|| edit("src/rare.rs")));
        session.items.extend((n % 10 != 3).then(|| edit("src/common.rs")));
        session.items.push(edit("README.md"));
        session.import(&mut connection);
    }
    let cases: [(Value, &dyn Fn(i64) -> bool); 15] = [
        (json!({"under": "/work/project-1"}), &|n| n % 3 == 1),
        (json!({"under": "/work/project"}), &|_| false),
        (json!({"under": "/", "cwd": ["/work/project-0/0", "/work/project-2/1"]}), &|n| {
            [0, 5].contains(&(n % 6))
        }),
        (json!({"metadata": {"team": "t1"}}), &|n| n % 5 == 1),
        (json!({"metadata": {"n": 201}}), &|n| n == 201),
        (json!({"metadata": {"nested": {"even": true}, "team": "t0"}}), &|n| n % 10 == 0),
        (json!({"projectId": "p3"}), &|n| n % 7 == 3),
        (json!({"originators": ["tool-1", "tool-2"]}), &|n| [1, 2].contains(&(n % 4))),
        (json!({"updatedBefore": 1}), &|_| false),
        (json!({"updatedAfter": MARCH + 310, "updatedBefore": MARCH + 320}), &|n| {
            (311..320).contains(&(updated(n) - MARCH))
        }),
        (json!({"file": "rare.rs"}), &|n| n % 140 == 0),
        (json!({"file": "common.rs"}), &|n| n % 10 != 3),
        (json!({"file": "are.rs"}), &|_| false),
        (json!({"file": "README.md", "projectId": "p0"}), &|n| n % 7 == 0),
        (json!({"searchTerm": "OF ZEB"}), &|n| n % 130 == 0),
    ];
    for (mut params, passes) in cases {
        for (key, direction) in [
            ("created_at", "desc"),
            ("created_at", "asc"),
            ("updated_at", "desc"),
            ("updated_at", "asc"),
        ] {
            let mut expected: Vec<_> = (0..THREADS).filter(|n| passes(*n)).collect();
            expected.sort_by_key(|&n| if key == "created_at" { n } else { updated(n) });
            if direction == "desc" {
                expected.reverse();
            }
            (params["sortKey"], params["sortDirection"]) = (json!(key), json!(direction));
            let expected: Vec<_> = expected.into_iter().map(name).collect();
            assert_eq!(names(&mut connection, params.clone()), expected, "{params}");
        }
    }
    // The index is behind on this one.
    let first =
        connection.call("thread/list", json!({"metadata": {"n": 2}}))["data"][0]["id"].take();
    connection.call("thread/name/set", json!({"threadId": first, "name": "A herd of zebras"}));
    assert_eq!(names(&mut connection, json!({"searchTerm": "herd"})), ["A herd of zebras"]);
}

#[test]
fn on_sled_every_filter_gives_what_a_walk_of_all_would() {
    every_filter_gives_what_a_walk_of_all_would(&Home::new());
}

#[test]
fn a_thread_moves_between_listings_as_it_changes() {
    let home = Home::new();
    let mut connection = home.connect();
    let thread = Session {
        header: json!({"metadata": {"a": "é"}}),
        ..Session::new("One", "/old/a", MARCH)
    }
    .import(&mut connection);
    assert_eq!(
        home.json(&["call", "thread/list", r#"{"metadata": {"a": "\u00e9"}}"#])["data"][0]["name"],
        "One"
    );

    let update = json!({"threadId": thread, "metadata": {"a": 2}, "keepUpdatedAt": true});
    assert_eq!(connection.call("thread/metadata/update", update)["thread"]["updatedAt"], MARCH);
    assert!(names(&mut connection, json!({"metadata": {"a": "é"}})).is_empty());
    connection.call("thread/settings/update", json!({"threadId": thread, "cwd": "/new/a"}));
    assert!(names(&mut connection, json!({"under": "/old"})).is_empty());
    connection.call("thread/archive", json!({"threadId": thread}));
    assert!(names(&mut connection, json!({"under": "/new"})).is_empty());
    assert_eq!(
        names(&mut connection, json!({"under": "/new/", "metadata": {"a": 2}, "archived": true})),
        ["One"]
    );
    connection.call("thread/delete", json!({"threadId": thread}));
    assert!(names(&mut connection, json!({"under": "/new", "archived": true})).is_empty());
}

#[test]
fn list_prints_dates_and_projects_and_takes_times_as_people_type_them() {
    let home = Home::new().with_env("TZ", "UTC");
    let mut connection = home.connect();
    Session::new("Sunday", "/code/parser-worktrees/2", MARCH + 3600).import(&mut connection);
    Session::new("Monday night", "/code/shop/api", MARCH + 2 * DAY - 1).import(&mut connection);
    Session::new("Tuesday", "/code/shop", MARCH + 2 * DAY).import(&mut connection);

    let days = home.ok(&["list", "--since", "2026-03-01", "--until", "2026-03-02"]);
    assert!(
        days.contains("2026-03-01 01:00") && days.contains("parser/2") && days.contains("shop/api"),
        "{days}"
    );
    assert!(!days.contains("Tuesday"), "{days}");
    let count = |args: &[&str]| list(&home.json(&[&["list"], args].concat())["data"]).len();
    assert_eq!(
        (
            count(&["--since", "2026-03-03"]),
            count(&["--until", "2026-03"]),
            count(&["--under", "/code/shop"])
        ),
        (1, 3, 2)
    );
    assert!(home.ok(&["list", "--under", "/cod"]).contains("No thread works in /cod"));
    assert!(home.ok(&["list", "--file", "none.rs"]).contains("No thread changed a file"));
    assert!(home.fails(2, &["list", "--since", "03/01/2026"]).contains("2026-03-01"));
    assert!(
        home.fails(2, &["list", "--since", "2026-03-05", "--until", "2026-03-01"]).contains("swap")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_only_output_that_is_longer_than_the_screen_is_paged() {
    let home = Home::new();
    let mut connection = home.connect();
    for day in 0..8 {
        Session::new(&format!("Fix lexer {day}"), "/code", MARCH + day * DAY)
            .import(&mut connection);
    }
    let on_a_terminal = |rows: u32| {
        let mut script = std::process::Command::new("script");
        script.args(["-qec", &format!("stty rows {rows}; \"$BINARY\" list"), "/dev/null"]);
        script.env_clear().env("BINARY", BINARY).env("THREADLE_HOME", &home.data);
        script.env("PATH", "/usr/bin:/bin").env("TERM", "xterm");
        Ran::of(script.env("THREADLE_PAGER", "sed s/^/paged:/")).stdout
    };
    let (low, high) = (on_a_terminal(5), on_a_terminal(50));
    let paged = |screen: &str| screen.lines().filter(|line| line.contains("paged:")).count();
    assert_eq!((low.matches("lexer").count(), high.matches("lexer").count()), (8, 8));
    assert!(paged(&low) >= 8 && paged(&high) == 0, "{low}\n{high}");
}
