use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    model::{Depth, ThreadId},
    store::{LaneId, Position},
};

fn lane(number: u8) -> LaneId {
    LaneId { thread: ThreadId::from_bytes([number; 16]), number: 0 }
}

fn add(lane: LaneId, depth: Depth, text: &str) -> Edit {
    let position = Position { lane, depth };
    Edit::Add(Document {
        position,
        part: 0,
        r#type: "agentMessage".into(),
        text: text.into(),
        is_message: true,
        source: Source::Said,
        time: 0,
        files: Vec::new(),
    })
}

/// An index of one conversation, whose messages lie at depths 0, 1, ...
fn conversation(texts: &[&str]) -> Index {
    let mut index = Index::in_memory().unwrap();
    let edits = (0..).zip(texts).map(|(depth, text)| add(lane(1), depth, text));
    index.commit(edits.collect(), Checkpoint::default()).unwrap();
    index
}

fn ranked(index: &Index, query: &str, scope: &Scope) -> Vec<Depth> {
    let ranking = index.snapshot().rank(&Query::parse(query), scope, &Filter::default()).unwrap();
    ranking.best(100).iter().map(|candidate| candidate.position.depth).collect()
}

/// The depths of the texts that match, best first.
fn search(texts: &[&str], query: &str) -> Vec<Depth> {
    let mut depths = ranked(&conversation(texts), query, &Scope::Everything);
    depths.retain(|&depth| Query::parse(query).snippet(texts[depth as usize]).is_some());
    depths
}

#[test]
fn a_text_is_searched_as_a_terminal_shows_it() {
    for text in [
        "one \x1b[1;32mquokka\x1b[0m naps",
        "one quo\x1b[01;31m\x1b[Kkka\x1b[m\x1b[K naps",
        "one \x1b[38:5:208mquokka\x1b(B naps",
        "one \x1b]8;;file:///zoo\x1b\\quokka\x1b]8;;\x07 naps",
        "one\x1b[1Cquokka\x1b[2;1Hnaps",
        "one \u{9b}31mquokka naps",
        "\x1b[1mone\0quokka naps",
        "one \x1b]0;a title that never ends\nquokka naps",
    ] {
        assert_eq!(search(&[text], "\"quokka naps\""), [0], "{text:?}");
        assert_eq!(Query::parse("quokka").snippet(text).unwrap(), "one quokka naps");
        let substring = Substring::new("OKKA NA");
        assert_eq!(substring.snippet(text).unwrap(), "one quokka naps");
        let candidates = conversation(&[text]).snapshot().candidates(&substring).unwrap();
        assert_eq!(candidates[&lane(1)], [0], "{text:?}");
    }
    let text = "é \x1b[31mquokka\x1b[0m";
    assert_eq!(search(&[text], "\x1b[32mquokka"), [0]);
    assert_eq!(search(&[text], "31mquokka 0m"), [0; 0]);
    assert_eq!(Substring::new("\x1b[0m").snippet(text), None);
    let spans = Query::parse("quokka").highlights(text);
    assert_eq!(spans.into_iter().map(|span| &text[span]).collect::<Vec<_>>(), ["quokka"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_escape_survives_and_blanking_moves_nothing(text in "[\x1b\u{9b}\u{9c}\x07\n\\[\\]\\\\P1;mé作 ]{0,24}") {
        prop_assert_eq!(escapes::shown(&text).find(['\x1b', '\u{9b}']), None);
        prop_assert_eq!(escapes::blanked(&text).len(), text.len());
    }
}

#[test]
fn finds_what_programmers_look_for() {
    for (query, text) in [
        ("parse config", "call parseConfig()"),
        ("parseconfig", "call parseConfig()"),
        ("parseConfig", "fn parse_config()"),
        ("server", "new HTTPServer"),
        ("url", "two URLs"),
        ("init", "def __init__(self)"),
        ("src/auth/login.ts", "at /home/a/src/auth/login.ts:42:7"),
        ("userservice.ts", "src/UserService.ts"),
        ("e0308", "error[E0308]: mismatched types"),
        ("\"uses github actions\"", "It uses GitHub Actions."),
        ("migrating", "the migrations ran"),
        ("die", "the worker is dying"),
        ("CAFE", "un café"),
        ("résumé", "re\u{301}sume\u{301}"),
        ("strasse", "Straße"),
        ("ПРИВЕТ", "привет, мир"),
        ("Caroline's", "ask Caroline"),
        ("数据库", "我们把数据库迁移到了新服务器"),
        ("库", "数据库"),
        ("为什么数据库很慢", "数据库没有索引"),
        ("データベースの設定", "ﾃﾞｰﾀﾍﾞｰｽを再起動した"),
        ("redis", "使用Redis缓存"),
        ("데이터", "데이터를 저장"),
        ("🚀", "shipped 🚀"),
        ("to be or not", "to be"),
    ] {
        assert_eq!(search(&["unrelated", text], query), [1], "{query} in {text}");
    }
}

#[test]
fn a_hit_holds_a_whole_word_of_the_query() {
    for (query, text) in [
        ("sibling_secret", "parent_secret"),
        ("needle-1", "needle-2 of 1"),
        ("src/a/b.rs", "src/b/a.rs"),
        ("\"connection refused\"", "refused the connection"),
        ("\"connection refused\" retry", "retry"),
        ("what is the timeout", "what is the matter"),
        ("東京都", "京都"),
        ("データベース", "ケース"),
    ] {
        assert_eq!(search(&[text], query), [0; 0], "{query} in {text}");
    }
}

#[test]
fn an_exact_identifier_ranks_first() {
    let long = format!("{} parseConfig", "filler words ".repeat(200));
    let texts = [
        &long,
        "x",
        "x",
        "parse config parse config",
        "parse_config",
        "parseConfigs",
        "parseConfigFile",
    ];
    assert_eq!(search(&texts, "parseConfig")[0], 0);
    assert_eq!(search(&texts, "parse_config")[0], 4);
}

#[test]
fn an_answer_is_credited_for_its_question() {
    let texts = ["Which port does staging use?", "The port is 8443.", "x", "x", "x", "A port."];
    assert_eq!(search(&texts, "staging port"), [0, 1, 5]);
}

#[test]
fn a_scope_ends_at_its_depth_across_commits() {
    let mut index = conversation(&["apple", "apple"]);
    let edits = vec![add(lane(2), 7, "apple"), add(lane(1), 2, "apple"), add(lane(1), 3, "apple")];
    index.commit(edits, Checkpoint::default()).unwrap();
    let mut depths =
        ranked(&index, "apple", &Scope::Some { lanes: [(lane(1), 2)].into(), writers: Vec::new() });
    depths.sort_unstable();
    assert_eq!(depths, [0, 1, 2]);
}

#[test]
fn a_replaced_item_is_found_by_its_new_text_only() {
    let mut index = conversation(&["secret one", "secret two", "secret three"]);
    index
        .commit(vec![Edit::Remove(lane(1), 1..=1), add(lane(1), 1, "two")], Checkpoint::default())
        .unwrap();
    assert_eq!(ranked(&index, "secret", &Scope::Everything).len(), 2);
    assert_eq!(ranked(&index, "two", &Scope::Everything), [1]);
}

#[test]
fn damage_to_any_file_empties_the_index() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("index");
    let checkpoint = Checkpoint { store: uuid::Uuid::max(), cursor: 9 };
    for suffix in ["", "meta.json", ".idx", ".term", ".fast", ".fieldnorm"] {
        Index::erase(&folder).unwrap();
        let mut index = Index::open(&folder).unwrap();
        index
            .commit(vec![add(lane(1), 1, "apple"), Edit::Progress(lane(1).thread, 4)], checkpoint)
            .unwrap();
        index.close().unwrap();
        let files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
        for path in
            files.filter(|path| !suffix.is_empty() && path.to_string_lossy().ends_with(suffix))
        {
            let mut bytes = fs::read(&path).unwrap();
            bytes[0] ^= 0xff;
            fs::write(path, bytes).unwrap();
        }
        let index = Index::open(&folder).unwrap();
        let is_intact = suffix.is_empty();
        assert_eq!(index.checkpoint() == checkpoint, is_intact, "{suffix}");
        assert_eq!(index.snapshot().progress(lane(1).thread).unwrap(), is_intact.then_some(4));
    }
}

#[test]
fn a_snippet_shows_the_place_with_most_of_the_query() {
    let filler = "lorem ipsum ".repeat(60);
    let query = Query::parse("retry budget");
    let snippet =
        query.snippet(&format!("retry {filler} the retries\nhave a budget {filler}")).unwrap();
    assert!(snippet.starts_with('…') && snippet.ends_with('…') && snippet.len() < 300, "{snippet}");
    let marked: Vec<_> =
        query.highlights(&snippet).into_iter().map(|span| &snippet[span]).collect();
    assert_eq!(marked, ["retries", "budget"]);
}

#[test]
fn a_phrase_is_found_anywhere_in_a_long_text() {
    let query = Query::parse("\"one twoThree four\"");
    for before in 4090..4100 {
        let text = format!("{}one twoThree four {}", "x ".repeat(before), "y ".repeat(5000));
        assert_eq!(query.highlights(&text).len(), 1, "{before}");
    }
}

const AWKWARD: &str = "([abAB_ ./\"*:(İßΣςé\u{301}数据ーデﾞの🚀-]|ing|a{130}){1,24}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn the_index_misses_no_substring(texts in prop::collection::vec(AWKWARD, 8), skip in 0..24_usize, take in 1..9_usize) {
        let index = conversation(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        for (depth, text) in (0..).zip(&texts) {
            let piece: String = text.chars().skip(skip % text.chars().count()).take(take).collect();
            let substring = Substring::new(&piece.to_ascii_uppercase());
            prop_assert!(substring.snippet(text).is_some());
            prop_assert!(index.snapshot().candidates(&substring).unwrap()[&lane(1)].contains(&depth));
        }
    }

    #[test]
    fn any_text_is_a_query_that_finds_itself(texts in prop::collection::vec(AWKWARD, 8)) {
        let index = conversation(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        for (depth, text) in (0..).zip(&texts) {
            let query = Query::parse(text);
            prop_assert_eq!(query.snippet(text).is_some(), !query.is_empty());
            prop_assert_eq!(ranked(&index, text, &Scope::Everything).contains(&depth), !query.is_empty());
        }
    }
}
