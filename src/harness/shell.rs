//! Command lines, as text.

/// `word` as a shell reads it back. An apostrophe is written `'\''`, as people write it.
pub(crate) fn shell_word(word: &str) -> String {
    // Only a NUL can be refused, and a recorded command is shown whatever it holds.
    let quoter = shlex::Quoter::new().allow_nul(true);
    let pieces = word.split('\'').map(|piece| quoter.quote(piece).unwrap_or_default());
    pieces.collect::<Vec<_>>().join(r"\'")
}

#[cfg(test)]
mod tests {
    use super::shell_word;

    #[test]
    fn a_shell_reads_each_word_back() {
        for word in ["", "'", "it's", "a b\n#c", "$(id) `id` !1 ^", r"back\slash", "~/*.rs", "née"]
        {
            let script = format!("printf %s. {}", shell_word(word));
            let shell = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(shell.stdout).unwrap(), format!("{word}."));
        }
    }
}
