//! Turns of phrase that tell what a sentence of the agent's is for. They are English, and narrow:
//! a section that is empty does less harm than one that is wrong.

use regex::Regex;

use super::sentences;
use crate::context::pattern;

/// How many sentences of one kind are taken from one message.
const PER_MESSAGE: usize = 3;
const LONGEST_CLAIM: usize = 120;

pattern!(
    DECISION,
    r"(?im-u)\b(?:(?:i|we)(?:'ve| have)? (?:decided|chose|chosen|opted|settled on|went with|picked)|",
    r"(?:i'm|we're) going with|(?:i|we)(?:'ll| will) (?:go with|use [ -~]+ (?:instead of|rather than|because)))\b|",
    r"(?:^|\. )(?:going with|decision:\** [a-z`])",
);
pattern!(
    REJECTION,
    r"(?i)(?-u:\b)(?:instead of|rather than|decided against|(?:chose|picked) .+? over):? ",
    r"(.+?)(?:[,;:(]|\. |\.?$| because| since| as | so | due | to avoid| [-–—] )",
);
pattern!(
    CLAIM,
    r"(?i-u)\b(?:(?:tests?|checks?|suite|build|lint|ci)(?: (?:is|are|all|now|still|both))* ",
    r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)|(?:compiles|builds) (?:cleanly|successfully)|(?:i|we) tested)\b",
);
pattern!(
    SUPPOSED,
    r"(?i-u)\b(?:if|once|whether|unless|until|should|would|might|let me|verify|confirm)\b"
);
pattern!(DENIED, r"(?i-u)\b(?:not|no|why|before|when|make sure)\b|n't");
pattern!(
    UNSETTLED,
    r"(?i-u)\b(?:open question:|todo:|still (?:needs? to|fails?|failing|open|missing)|unresolved|",
    r"(?:i|we) (?:could|did|have) ?n[o']t (?:yet )?(?:run|test|verif)[a-z]*|blocked on|remains? to be)",
);

/// The option that a decision turns down, if it names one.
pub(in crate::context) fn rejected_option(decision: &str) -> Option<&str> {
    Some(REJECTION.captures(decision)?.get(1)?.as_str())
}

pub(super) fn decisions(text: &str) -> impl Iterator<Item = &str> {
    matching(&DECISION, text).filter(|sentence| sentence.split(' ').count() >= 4)
}

pub(super) fn claims(text: &str) -> impl Iterator<Item = &str> {
    matching(&CLAIM, text).filter(|it| it.len() <= LONGEST_CLAIM && !DENIED.is_match(it))
}

pub(super) fn unsettled(text: &str) -> impl Iterator<Item = &str> {
    matching(&UNSETTLED, text).filter(|sentence| sentence.split(' ').count() >= 4)
}

/// The whole statements that match, outside blocks of code and tables.
fn matching<'a>(pattern: &'static Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
    let found = text.split("```").step_by(2).flat_map(|prose| {
        pattern.find_iter(prose).filter_map(move |found| sentences::around(prose, found.end() - 1))
    });
    found.take(PER_MESSAGE).filter(|sentence| {
        !sentences::is_question(sentence)
            && !sentence.trim_end_matches('*').ends_with(':')
            && !sentence.contains(" | ")
            && !SUPPOSED.is_match(sentence)
    })
}
