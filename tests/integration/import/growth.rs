//! Files that are large enough to be read on from a checkpoint.

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};

use super::*;

/// Turns of 20 kB each. The first holds a line that draws a warning whenever it is read.
fn session(turns: usize) -> String {
    let turn = |turn: usize| {
        let (id, input) = (format!("t{turn}"), json!({"command": "count the hats"}));
        let output = format!("Shelf {turn}: {}", "hat ".repeat(5000));
        let call = json!([{"type": "tool_use", "id": id, "name": "Bash", "input": input}]);
        let result = json!([{"type": "tool_result", "tool_use_id": id, "content": output}]);
        [
            record(4 * turn, "user", json!(format!("Count shelf {turn}"))),
            (if turn == 0 { "not json\n" } else { "" }).to_owned(),
            record(4 * turn + 1, "assistant", call),
            record(4 * turn + 2, "user", result),
            record(4 * turn + 3, "assistant", json!("Counted.")),
        ]
        .concat()
    };
    (0..turns).map(turn).collect()
}

/// Saves the content in the same file and imports it. Says whether it was read from its start.
fn is_read_whole(home: &Home, content: &str) -> bool {
    let path = put(&home.scratch().join("s.jsonl"), content);
    list(&home.json(&["import", &path])["warnings"]).iter().any(|warning| warning["line"] == 2)
}

fn stored(home: &Home) -> Value {
    let mut server = home.connect();
    let id =
        server.call("thread/import", json!({"externalId": "claude-code:s"}))["threadId"].take();
    read(&mut server, &id)
}

proptest! {
    #![proptest_config(Config { cases: 3, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_file_imported_in_pieces_is_read_from_near_its_end(cuts in any::<[Index; 5]>()) {
        let (content, start) = (session(45), session(15).len());
        let (pieces, whole) = (Home::new(), Home::new());
        let mut cuts = cuts.map(|cut| start + 1 + cut.index(content.len() - start - 1));
        cuts.sort_unstable();
        prop_assert!(is_read_whole(&pieces, &content[..start]));
        for cut in cuts.into_iter().chain([content.len()]) {
            prop_assert!(!is_read_whole(&pieces, &content[..cut]));
        }
        is_read_whole(&whole, &content);
        prop_assert!(stored(&pieces)["turns"] == stored(&whole)["turns"]);
    }
}

#[test]
fn a_checkpoint_holds_no_conversation_and_is_not_trusted_past_a_change() {
    let home = Home::new();
    is_read_whole(&home, &session(20));
    let checkpoint = fs::read_dir(home.data.join("imports")).unwrap().next().unwrap().unwrap();
    let kept = String::from_utf8_lossy(&fs::read(checkpoint.path()).unwrap()).into_owned();
    assert!(kept.contains("turn-2"));
    assert!(["shelf", "Shelf", "hat", "Counted"].iter().all(|word| !kept.contains(word)));

    let second_prompt = |home: &Home| history(&stored(home))[2].to_owned();
    let edited = |turns| session(turns).replace("Count shelf 1\"", "Clean shelf 1\"");
    assert!(is_read_whole(&home, &edited(21)));
    assert_eq!(second_prompt(&home), "Clean shelf 1");

    // This change lies past the bookmark.
    assert!(is_read_whole(&home, &edited(22).replace("Count shelf 20", "Clean shelf 20")));
    assert_eq!(history(&stored(&home))[40], "Clean shelf 20");

    assert!(is_read_whole(&home, &edited(18)));
    assert_eq!(list(&stored(&home)["turns"]).len(), 18);

    home.connect().call("thread/delete", json!({"threadId": stored(&home)["id"]}));
    assert!(is_read_whole(&home, &edited(19)));
    assert_eq!(list(&stored(&home)["turns"]).len(), 19);

    fs::write(checkpoint.path(), [7; 90]).unwrap();
    assert!(is_read_whole(&home, &edited(20)));
}
