//! What each compaction kept and dropped.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    notes::{
        self,
        sentences::{self, Numbers},
    },
    paths::Folder,
    view::{self, Pins},
};
use crate::{
    model::{
        Compacted, CompactionStrategy, ContextCompaction, Cut, Depth, ItemBody, Note, Step, Window,
    },
    protocol::{CompactionAudit, Fact, FactKind, ItemRef, Verdict},
};

/// How far the verdicts can be trusted.
pub(crate) const AUDIT_CAVEAT: &str = "This is a heuristic: it compares words, so it can miss a \
    paraphrase, or take a summary that mentions a fact for one that preserves it. Dropped items \
    are still in the history.";

/// The share of a fact's words, weighted by rarity, that a paraphrase must have.
const PARAPHRASE: f32 = 0.6;
/// "Yes" and "go on" are not facts.
const FEWEST_WORDS: usize = 3;

/// The facts in a context, by their text, each with its entry.
struct Facts<'a>(IndexMap<String, (Depth, Fact)>, Folder<'a>);

/// Judges each of a path's `compactions`, oldest first. A dropped fact is reported once.
pub(crate) fn audit(
    steps: &[Arc<Step>],
    compactions: &[Compacted],
    cwd: &str,
) -> Vec<CompactionAudit> {
    let mut facts = Facts(IndexMap::new(), Folder(cwd));
    let mut steps = steps.iter().peekable();
    let audits = compactions.iter().filter_map(|compaction| {
        while let Some(step) = steps.next_if(|step| step.depth < compaction.depth) {
            facts.add(step);
        }
        let ItemBody::ContextCompaction(body) = compaction.item.body() else { return None };
        Some(CompactionAudit {
            item_id: compaction.item.id().clone(),
            strategy: body.strategy,
            tokens_before: compaction.cut.tokens.map(|(before, _)| before),
            tokens_after: compaction.cut.tokens.map(|(_, after)| after),
            facts: facts.judge(&compaction.cut, body),
        })
    });
    audits.collect()
}

/// The facts in `steps` that a compaction would drop, or may if its summary is not written yet.
pub(crate) fn dropped(
    steps: &[Arc<Step>],
    cut: &Cut,
    body: &ContextCompaction,
    cwd: &str,
) -> Vec<Fact> {
    let mut facts = Facts(IndexMap::new(), Folder(cwd));
    steps.iter().for_each(|step| facts.add(step));
    facts.judge(cut, body).into_iter().filter(|fact| fact.verdict != Verdict::Kept).collect()
}

/// The items of `steps` that are masked or clipped under `cut`, and those that it leaves out.
pub(crate) fn losses(steps: &[Arc<Step>], cut: &Cut, window: &Window) -> [Vec<ItemRef>; 2] {
    let pins = Pins::of(window);
    let [before, after] = [&Cut::default(), cut].map(|cut| view::apply(cut, steps, &pins));
    let [before, after] = [&before, &after].map(|steps| {
        let mut items = IndexMap::new();
        for step in steps {
            let Some(turn) = &step.turn_id else { continue };
            for part in &step.parts {
                // A result may come turns after its call.
                items.entry(view::place(step, part)).or_insert((turn, part)).1 = part;
            }
        }
        items
    });
    let (mut masked, mut left) = (Vec::new(), Vec::new());
    for (place, (turn, part)) in before {
        let item = ItemRef { turn_id: turn.clone(), item_id: place.1.clone() };
        match after.get(&place) {
            Some((_, shown)) if shown.item().json().as_str() == part.item().json().as_str() => {}
            Some(_) => masked.push(item),
            None => left.push(item),
        }
    }
    [masked, left]
}

impl Facts<'_> {
    fn add(&mut self, step: &Arc<Step>) {
        let record = notes::of_step(step, self.1);
        let answers =
            record.decisions.iter().filter(|it| it.asked.is_some() && record.said.is_empty());
        let answers: Vec<_> = answers.map(|it| (FactKind::Decision, it.note.clone())).collect();
        let said = record.said.into_iter().filter_map(|said| match said.rule {
            true => Some((FactKind::Constraint, said.note)),
            false => (words(&said.note.text).len() >= FEWEST_WORDS)
                .then_some((FactKind::Statement, said.note)),
        });
        let all = said
            .chain(answers)
            .chain(
                record
                    .decisions
                    .into_iter()
                    .filter(|it| it.asked.is_none())
                    .map(|it| (FactKind::Decision, it.note)),
            )
            .chain(record.files.into_iter().map(|file| (FactKind::File, file.note)))
            .chain(
                record
                    .commands
                    .into_iter()
                    .filter(|run| !run.running)
                    .map(|run| (FactKind::Command, run.note)),
            );
        for (kind, Note { text, item, .. }) in all {
            let Some(item_id) = item else { continue };
            let fact = Fact { kind, text: text.clone(), item_id, verdict: Verdict::Kept };
            self.0.insert(text, (step.depth, fact));
        }
    }

    /// Gives every fact its verdict, and goes on with the ones that are kept.
    fn judge(&mut self, cut: &Cut, body: &ContextCompaction) -> Vec<Fact> {
        let text = body.summary.as_deref().unwrap_or_default();
        let is_verbatim = body.strategy == Some(CompactionStrategy::Extractive);
        let summary = Summary::new(text, is_verbatim, self.0.keys());
        let is_hidden = body.opaque.is_some() || text.trim().is_empty();
        for (depth, fact) in self.0.values_mut() {
            fact.verdict = match cut.keeps(*depth) || summary.says(fact, self.1) {
                true => Verdict::Kept,
                false if is_hidden => Verdict::Unknown,
                false => Verdict::Dropped,
            };
        }
        self.0.sort_by(|_, a, _, b| a.0.cmp(&b.0));
        let judged = self.0.values().map(|(_, fact)| fact.clone()).collect();
        self.0.retain(|_, (_, fact)| fact.verdict == Verdict::Kept);
        judged
    }
}

/// A summary, prepared for searching.
struct Summary {
    plain: String,
    /// The words of each pair of neighbouring sentences. Empty for a summary that only quotes.
    passages: Vec<FxHashSet<u32>>,
    /// In how many sentences, of the summary and the facts, each word is.
    uses: FxHashMap<u32, u32>,
}

impl Summary {
    fn new<'a>(text: &'a str, is_verbatim: bool, facts: impl Iterator<Item = &'a String>) -> Self {
        let mut summary =
            Self { plain: plain(text), passages: Vec::new(), uses: FxHashMap::default() };
        if !is_verbatim {
            let sentences: Vec<_> = sentences::split(text).map(words).chain([Vec::new()]).collect();
            summary.passages =
                sentences.windows(2).map(|pair| pair.concat().into_iter().collect()).collect();
            for word in sentences.into_iter().chain(facts.map(|fact| words(fact))).flatten() {
                *summary.uses.entry(word).or_default() += 1;
            }
        }
        summary
    }

    fn says(&self, fact: &Fact, folder: Folder) -> bool {
        let is_quoted = |text: &str| self.plain.contains(&plain(text));
        match fact.kind {
            _ if is_quoted(&fact.text) => true,
            FactKind::File if is_quoted(&folder.shorten(&fact.text)) => true,
            FactKind::Command if is_quoted(&fact.text.replace(folder.0, "")) => true,
            _ if self.passages.is_empty() => false,
            FactKind::File => fact.text.rsplit(['/', '\\']).next().is_some_and(is_quoted),
            _ => self.paraphrases(&words(&fact.text)),
        }
    }

    fn paraphrases(&self, words: &[u32]) -> bool {
        // A word that the summary repeats is used twice, and must weigh as much as one that it lacks.
        let weight =
            |word: &u32| 1.0 / (self.uses.get(word).map_or(2, |&uses| uses.max(2)) as f32).sqrt();
        let whole: f32 = words.iter().map(weight).sum();
        self.passages.iter().any(|passage| {
            let shared: f32 = words.iter().filter(|word| passage.contains(word)).map(weight).sum();
            shared > 0.0 && shared >= PARAPHRASE * whole
        })
    }
}

fn words(text: &str) -> Vec<u32> {
    sentences::words(text, Numbers::Distinct)
}

/// The words of `text` in lower case, with one space around each. Scripts that have no spaces
/// get one around each character.
fn plain(text: &str) -> String {
    let mut plain = String::from(" ");
    for c in text.chars().flat_map(char::to_lowercase).chain([' ']) {
        let is_word = sentences::is_unspaced(c);
        if (is_word || !c.is_alphanumeric()) && !plain.ends_with(' ') {
            plain.push(' ');
        }
        if c.is_alphanumeric() {
            plain.push(c);
            plain.extend(is_word.then_some(' '));
        }
    }
    plain
}
