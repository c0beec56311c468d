use super::count;

#[test]
fn counts_equal_tiktokens() {
    let reference = tiktoken_rs::o200k_base().unwrap();
    for text in [
        include_str!("pieces.rs"),
        "It's 12345 o'clock;   they'LL   \n\n  parseHTTPResponse(x)/\n/ \t!",
        "Größere Änderungen müssen geprüft werden. Никогда не трогай ветку main.",
        "数据库必须保持只读。本番環境には触れないでください。 यह ज़रूरी है। لا تحذف الملف 🙂🙂",
        "0199c5a2-7b1e-7c3d-9f00-5e1d2c3b4a59 aGVsbG8gd29ybGQ= \u{0}\u{a0} ",
        "",
    ] {
        assert_eq!(count(text), reference.count_ordinary(text) as u64, "{text}");
    }
}

#[test]
fn a_long_run_of_one_character_is_counted_in_parts() {
    assert_eq!(count(&"a".repeat(1 << 20)), (1 << 20) / 8);
}
