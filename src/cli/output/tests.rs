use super::*;

#[test]
fn control_sequences_are_removed_and_the_text_is_kept() {
    assert_eq!(safe("\x1b[31mred\x1b[0m\r\n\tnext\x07"), "red\n\tnext");
    assert_eq!(safe("a\x1b]0;title\x07b\u{9b}2J\u{202e}"), "ab2J");
    assert_eq!(safe("a\x1b]never ends\nb"), "a\nb");
}

#[test]
fn a_line_is_cut_between_characters_by_their_width() {
    assert_eq!(one_line("one\n two", 7), "one two");
    assert_eq!(one_line("日本語のテキスト", 6), "日本…");
    assert_eq!(one_line("e\u{301}e\u{301}e\u{301}", 2), "e\u{301}…");
}

#[test]
fn json_is_laid_out_without_changing_its_values() {
    let text = "{\"a\": [ ],\n\"b\":[1e999,{\"c\":\"\\\"[,\u{9b}\"}]}";
    assert_eq!(json::lay_out(text, false), r#"{"a":[],"b":[1e999,{"c":"\"[,\u009b"}]}"#);
    let indented = "{\n  \"a\": [],\n  \"b\": [\n    1e999,\n    {\n      \"c\": \"\\\"[,\\u009b\"\n    }\n  ]\n}";
    assert_eq!(json::lay_out(text, true), indented);
}

#[test]
fn columns_line_up_around_wide_characters_and_numbers() {
    let mut table = Table::new([("NAME", CYAN), ("N", DIM), ("NOTE", DIM)]);
    table.push(["日本語".into(), number(1200), "x".into()]);
    table.push(["a".into(), number(7), "y".into()]);
    let mut out = anstream::StripStream::new(Vec::new());
    table.write(&mut out).unwrap();
    assert_eq!(
        out.into_inner(),
        "NAME        N  NOTE\n日本語  1,200  x\na           7  y\n".as_bytes()
    );
}

#[test]
fn a_project_is_named_so_that_one_can_recognise_it() {
    for (cwd, origin, name) in [
        ("/home/a/parser", None, "parser"),
        ("/home/a/shop/api", None, "shop/api"),
        ("/home/a/parser/.worktrees/2", None, "parser/2"),
        ("/home/a/parser/.claude/worktrees/fix", None, "parser/fix"),
        ("/home/a/.codex/worktrees/1f3e/parser", None, "parser/1f3e"),
        ("/home/a/checkouts/3", Some("git@example.com:team/parser.git"), "parser/3"),
        (r"C:\code\parser", None, "parser"),
    ] {
        assert_eq!(super::labels::project_name(cwd, origin), name);
    }
}
