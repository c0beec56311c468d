//! Which of the user's sentences say the most.
//!
//! A sentence is informative when its words are rare among all that the user has said. That needs
//! no knowledge of the language: whatever is said every turn, in whatever wording, becomes common.

use rustc_hash::FxHashMap;

use super::{
    revisions,
    sentences::{self, Numbers},
};
use crate::model::{Record, Sentence, Tally};

/// A sentence that scores this is well above the routine.
pub(in crate::context) const INFORMATIVE: f32 = 0.25;
/// Added to a sentence's length in words, so that "Sounds good" does not win by being short.
const LENGTH_PRIOR: f32 = 4.0;
/// Past this many words, a sentence costs more than it adds.
const LONG_SENTENCE: f32 = 24.0;
/// How many of the best sentences are searched for later changes.
const REVISABLE: usize = 400;
const TALLIED_WORDS: usize = 1024;

/// The user's sentences, by their places in a record's `said`.
pub(in crate::context) struct Ranking {
    /// Best first, each with its score. One that changes another comes before that.
    pub order: Vec<(usize, f32)>,
    /// The later sentences that change each.
    pub revisions: FxHashMap<usize, Vec<usize>>,
}

pub(in crate::context) fn ranked(record: &Record) -> Ranking {
    rank_by(record, &words(record))
}

fn rank_by(record: &Record, words: &[Vec<u32>]) -> Ranking {
    let said = &record.said;
    let mut counts = Counts::from(&record.dropped);
    said.iter().zip(words).for_each(|(sentence, words)| counts.add(words, sentence.times));
    let rarity = counts.rarity();

    let mut scores: Vec<f32> = Vec::with_capacity(words.len());
    for (at, (sentence, words)) in said.iter().zip(words).enumerate() {
        let length = words.len() as f32;
        let rare: f32 = words.iter().filter_map(|word| rarity.get(word)).sum();
        let rare = rare / (length + LENGTH_PRIOR) * (LONG_SENTENCE / length).min(1.0).sqrt();
        // Rules resemble one another, and are not routine for that.
        let rare = if sentence.rule { rare.powf(0.7) } else { rare };
        let mut score = rare * f32::from(sentence.weight) / 100.0;
        // "Use Postgres. Not MySQL." The second sentence is short, and belongs to the first.
        if at > 0 && follows(&said[at - 1], sentence) && words.len() < 4 && sentence.times == 1 {
            score = score.max(scores[at - 1] * 0.8);
        }
        scores.push(score);
    }
    let order = |scores: &[f32]| {
        let mut order: Vec<_> = scores.iter().copied().enumerate().rev().collect();
        order.sort_by(|a, b| b.1.total_cmp(&a.1));
        order
    };
    let mut best: Vec<_> = order(&scores).into_iter().take(REVISABLE).map(|(at, _)| at).collect();
    best.sort_unstable();
    let revisions = revisions::find(said, &best);
    for at in best {
        for &later in revisions.get(&at).into_iter().flatten() {
            scores[later] = scores[later].max(scores[at]);
        }
    }
    Ranking { order: order(&scores), revisions }
}

/// Drops the least informative sentences, until the rest take `bytes`. Their words stay counted.
pub(in crate::context) fn prune(record: &mut Record, bytes: usize) {
    /// What is stored with a sentence.
    const SOURCE_BYTES: usize = 100;
    let size = |sentence: &Sentence| sentence.note.text.len() + SOURCE_BYTES;
    if record.said.iter().map(size).sum::<usize>() <= bytes {
        return;
    }
    let mut stays = vec![false; record.said.len()];
    let mut counts = Counts::from(&record.dropped);
    let mut used = 0;
    let words = words(record);
    for (at, _) in rank_by(record, &words).order {
        let sentence = &record.said[at];
        used += size(sentence);
        stays[at] = used <= bytes;
        if !stays[at] {
            counts.add(&words[at], sentence.times);
        }
    }
    let mut stays = stays.into_iter();
    record.said.retain(|_| stays.next().unwrap_or_default());
    record.dropped = counts.into();
}

/// Whether `next` comes straight after `sentence` in the same message.
pub(in crate::context) fn follows(sentence: &Sentence, next: &Sentence) -> bool {
    next.place == (sentence.place.0, sentence.place.1 + 1)
}

fn words(record: &Record) -> Vec<Vec<u32>> {
    record.said.iter().map(|said| sentences::words(&said.note.text, Numbers::Alike)).collect()
}

/// How many sentences there are, and how many have each word.
struct Counts {
    sentences: u32,
    words: FxHashMap<u32, u32>,
}

impl Counts {
    fn add(&mut self, words: &[u32], times: u32) {
        self.sentences = self.sentences.saturating_add(times);
        for &word in words {
            let count = self.words.entry(word).or_default();
            *count = count.saturating_add(times);
        }
    }

    /// From 1 for a word that was used once, to nearly 0 for one that every sentence has.
    fn rarity(&self) -> FxHashMap<u32, f32> {
        let all = self.sentences as f32 + 1.0;
        let rarity = |count: u32| (1.0 - (count as f32).ln() / all.ln()).powi(2);
        self.words.iter().map(|(&word, &count)| (word, rarity(count))).collect()
    }
}

impl From<&Tally> for Counts {
    fn from(tally: &Tally) -> Self {
        Self { sentences: tally.sentences, words: tally.words.iter().copied().collect() }
    }
}

impl From<Counts> for Tally {
    fn from(counts: Counts) -> Self {
        let mut words: Vec<_> = counts.words.into_iter().collect();
        words.sort_unstable_by_key(|&(word, count)| (std::cmp::Reverse(count), word));
        words.truncate(TALLIED_WORDS);
        Self { sentences: counts.sentences, words }
    }
}
