//! Turns of phrase that hint at what a sentence is for.
//!
//! They sort the agent's sentences. Of the user's they only raise the rank, which does not need them.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::sentences::{self, Numbers};
use crate::context::pattern;

/// How many sentences of one kind are taken from one message.
const PER_MESSAGE: usize = 3;

pattern!(
    DECISION,
    r"(?i-u)\b(decided|decision:|i chose|we chose|opted|settled on|going with|(i|we)'ll go with|",
    r"(i|we)('ll| will) use|instead of|rather than|switched to|ruled out|rejected|root cause)",
);
pattern!(
    REJECTION,
    r"(?i)(?-u:\b)(?:instead of|rather than|ruled out|rejected|decided against|(?:chose|picked) .+? over):? ",
    r"(.+?)(?:[,;:(]|\. |\.?$| because| since| as | so | due | to avoid| [-–—] )",
);
pattern!(
    CLAIM,
    r"(?i-u)\b((tests?|checks?|suite|build|lint|ci)( [a-z]+){0,3} (pass(es|ed|ing)?|green|succeed(s|ed)?)|",
    r"verified|compiles|builds (cleanly|successfully)|(i|we) tested)\b",
);
pattern!(
    UNSETTLED,
    r"(?i-u)\b(open question|todo:|still (needs?|fails?|failing|open|missing)|unresolved|not yet|",
    r"(could|did|have) ?n[o']t (run|test|verif)[a-z]*|blocked (on|by)|remains? to|unclear)",
);

/// Words that lay down a rule, in languages that put spaces between words.
const RULE_WORDS: &str = "must mustn never always dont avoid only forbidden remember important \
    require required requires requirement constraint prefer cannot shouldn deadline unless \
    muss müssen nie niemals immer nur darf dürfen keine verboten wichtig \
    doit doivent jamais toujours uniquement interdit faut \
    debe deben nunca siempre solo prohibido recuerda deve devem sempre apenas mai vietato \
    moet nooit altijd musi nigdy zawsze aldrig alltid asla \
    должен должна должны никогда всегда только нельзя важно ніколи завжди يجب أبدا أبدًا हमेशा कभी";
// Likewise, for phrases and for scripts where a word is not set apart.
pattern!(
    RULE_PHRASE,
    r"(?i-u:\b(?:do not|don't|may not|should not|no more than|at most))|[Dd]on’t|",
    "必须|不要|不能|不得|禁止|务必|始终|永远|必ず|絶対|ないで|なければ|반드시|절대|마세요",
);

static RULES: LazyLock<FxHashSet<u32>> = LazyLock::new(|| {
    let words = RULE_WORDS.split_whitespace().map(|word| sentences::words(word, Numbers::Alike));
    // A word that marks break in two is left out, since its halves mean nothing.
    words.filter(|parts| parts.len() == 1).flatten().collect()
});

/// Whether the sentence is worded as a rule.
pub(in crate::context) fn is_rule(sentence: &str) -> bool {
    RULE_PHRASE.is_match(sentence)
        || sentences::words(sentence, Numbers::Alike).iter().any(|word| RULES.contains(word))
}

/// The option that a decision turns down, if it names one.
pub(in crate::context) fn rejected_option(decision: &str) -> Option<&str> {
    Some(REJECTION.captures(decision)?.get(1)?.as_str())
}

pub(super) fn decisions(text: &str) -> Vec<&str> {
    matching(&DECISION, text)
}

pub(super) fn claims(text: &str) -> Vec<&str> {
    matching(&CLAIM, text)
}

pub(super) fn unsettled(text: &str) -> Vec<&str> {
    matching(&UNSETTLED, text)
}

/// The statements that match, outside blocks of code.
fn matching<'a>(pattern: &Regex, text: &'a str) -> Vec<&'a str> {
    let found = text.split("```").step_by(2).flat_map(|prose| {
        pattern.find_iter(prose).filter_map(move |found| sentences::around(prose, found.start()))
    });
    found.take(PER_MESSAGE).filter(|sentence| !sentences::is_question(sentence)).collect()
}
