//! Tells what a user typed from what they pasted.

use super::{sentences, wording};
use crate::context::{count, pattern, text::prefix};

/// Text with fewer bytes than this to a token is in no language.
const OPAQUE: f32 = 2.5;

pattern!(
    MACHINE,
    r"^(?:[❯➜$%>│] |[{}\[\]]|\x22\w+\x22:|[0-9]{2,4}[-/:][0-9]{2}[-/:]|(?:at|File) \S+[:(\x22]|Traceback|",
    r"(?i-u:error|fatal|warning|panic|remote|hint|usage|exception)(?:\[\w+\])?:|[A-Za-z.]+(?:Error|Exception):|",
    r"(?:ok|FAIL|PASS|INFO|WARN|ERROR|DEBUG|SKIP)(?:  |\t|:|$| [^a-z])|=== |--- |\+\+\+ |@@ |exit status|",
    r"(?:Username|Password) for |npm (?:ERR|WARN)|\S+:[0-9]+:[0-9]+)|\x1b| \\$|[;{]$|[a-z]=\S+ [a-z_]+=\S|[│❯\u{e0a0}]|% \([0-9]|",
    r", done\.$|% cpu |^\[\w+:\w+\] |^export \w+=|\w: [^:]+: [^:]+: \w",
);
pattern!(
    REVIEW,
    r"(?m)^\s*(?:[-*]|[0-9]+\.)?\s*\**\[?(?:High|Medium|Low|Critical|P[0-3])(?:\]|\**:| Severity)|",
    r"[a-z]\.[a-z]{1,4}:[0-9]+",
);
pattern!(
    ERROR,
    r"(?:^|\] |: )(?:(?i-u:error|fatal|panic)(?:\[\w+\])?: |[A-Za-z.]+(?:Error|Exception): |--- FAIL: ).{8,}",
);

/// Who wrote a sentence.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author {
    User,
    /// A reviewer, a document or another agent.
    Other,
    /// A program: it is a log, a command line or code.
    Machine,
}

/// The sentences of a user's message.
pub(super) fn sentences(message: &str) -> Vec<(&str, Author)> {
    /// Nobody types a review's findings, with their files and lines, at this length.
    const REVIEW_BYTES: usize = 400;
    const ASIDE_BYTES: usize = 200;
    let is_review = message.len() > REVIEW_BYTES && REVIEW.is_match(message);
    let mut all = Vec::new();
    for (number, part) in message.split("```").enumerate() {
        for paragraph in part.split("\n\n") {
            // A few words apart, before or after a review, are the user's.
            let words = paragraph.trim();
            let is_aside = words.len() < ASIDE_BYTES
                && (message.starts_with(words) || message.ends_with(words))
                && !words.ends_with(':')
                && !REVIEW.is_match(words);
            let judged =
                sentences::split(paragraph).map(|it| (it, number % 2 == 1 || is_machine(it)));
            let judged: Vec<_> = judged.collect();
            // Words in the midst of a log are a part of it. The user's own come before or after it.
            let is_log =
                4 * judged.iter().filter(|(_, is_machine)| *is_machine).count() >= judged.len();
            for (at, &(sentence, is_machine)) in judged.iter().enumerate() {
                let is_own =
                    || (at == 0 || at + 1 == judged.len()) && wording::addresses_someone(sentence);
                all.push(match is_machine || (is_log && !is_own()) {
                    true => (sentence, Author::Machine),
                    false if is_review && !is_aside => (sentence, Author::Other),
                    false => (sentence, Author::User),
                });
            }
        }
    }
    all
}

fn is_machine(sentence: &str) -> bool {
    // What the user set in backticks is a part of their own sentence, and so is an address.
    let prose = sentence.split('`').step_by(2).flat_map(|part| part.split(' '));
    let (mut words, mut codes) = (0, 0);
    for word in prose.filter(|word| !word.is_empty()) {
        let is_code = word.starts_with("--")
            || word.bytes().any(|byte| b"{}[]<>=|\\/$\t".contains(&byte))
            || word.starts_with(|c: char| c.is_ascii_digit());
        *(if is_code { &mut codes } else { &mut words }) += 1;
    }
    let is_opaque = || {
        let start = prefix(sentence, 200);
        words < 6
            && start.is_ascii()
            && start.len() > 60
            && (start.len() as f32) < OPAQUE * count(start) as f32
    };
    let is_dense = codes > words || (codes >= 3 && 2 * codes > words);
    MACHINE.is_match(sentence)
        || (words + codes > 1 && is_dense && !wording::is_rule(sentence))
        || is_opaque()
}

/// The last line of a message that is a program's report of an error.
pub(super) fn error(message: &str) -> Option<&str> {
    let found = message.lines().rev().find_map(|line| ERROR.find(line.trim()))?;
    Some(found.as_str().trim_start_matches([']', ':', ' ']))
}
