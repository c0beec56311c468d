//! Which of the user's sentences say the most.
//!
//! A sentence is informative when its words are rare among all that the user has said. That needs
//! no knowledge of the language: whatever is said every turn, in whatever wording, becomes common.

use rustc_hash::FxHashMap;

use super::sentences::{self, Numbers};
use crate::{
    context::count,
    model::{Record, Sentence, Tally},
};

/// A sentence that scores this is well above the routine.
pub(in crate::context) const INFORMATIVE: f32 = 0.16;
/// Added to a sentence's length in words, so that "Sounds good" does not win by being short.
const LENGTH_PRIOR: f32 = 4.0;
/// A message with more sentences than this is partly pasted.
const TYPED_SENTENCES: f32 = 12.0;
/// Text with fewer bytes than this to a token is in no language.
const OPAQUE: f32 = 2.5;
const OPENING_MESSAGES: f32 = 80.0;
const TALLIED_WORDS: usize = 1024;

/// The places in `record.said`, best first, each with its score.
pub(in crate::context) fn ranked(record: &Record) -> Vec<(usize, f32)> {
    rank_by(record, &words(record))
}

fn rank_by(record: &Record, words: &[Vec<u32>]) -> Vec<(usize, f32)> {
    let mut counts = Counts::from(&record.dropped);
    record.said.iter().zip(words).for_each(|(sentence, words)| counts.add(words, sentence.times));
    let rarity = counts.rarity();

    let mut scores: Vec<(usize, f32)> = Vec::with_capacity(words.len());
    for (at, (sentence, words)) in record.said.iter().zip(words).enumerate() {
        let rare: f32 = words.iter().filter_map(|word| rarity.get(word)).sum();
        let rare = rare / (words.len() as f32 + LENGTH_PRIOR);
        // Rules resemble one another, and are not routine for that.
        let rare = if sentence.rule { rare.powf(0.6) } else { rare };
        let mut score = rare * f32::from(sentence.weight) / 100.0;
        // "Use Postgres. Not MySQL." The second sentence is short, and belongs to the first.
        if let Some(&(before, its_score)) = scores.last()
            && follows(&record.said[before], sentence)
            && words.len() < 4
            && sentence.times == 1
        {
            score = score.max(its_score * 0.8);
        }
        scores.push((at, score));
    }
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    scores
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
    for (at, _) in rank_by(record, &words) {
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

/// What a sentence's form and place say of its worth, in hundredths. It is the sentence `number`
/// of `among`, in the user's message `message`.
pub(super) fn weight(text: &str, number: u32, among: u32, message: u32) -> u16 {
    // Logs, code and hashes are full of rare words, yet a tool can show them again.
    let signs = text.bytes().filter(|byte| b"{}[]()<>=;|\\/_:$&\"\t".contains(byte)).count();
    let prose = (1.25 - 5.0 * signs as f32 / text.len().max(1) as f32).clamp(0.3, 1.0);
    let is_opaque =
        text.is_ascii() && text.len() > 60 && (text.len() as f32) < OPAQUE * count(text) as f32;
    // People put their own words before or after what they paste.
    let is_at_edge = number < 2 || number + 2 >= among;
    let typed = if is_at_edge { 1.0 } else { (TYPED_SENTENCES / among as f32).powf(0.25).min(1.0) };
    // The opening of a thread sets its terms.
    let early = 1.0 + 1.2 / (1.0 + (message as f32 / OPENING_MESSAGES).powi(4));
    // A question has usually had its answer.
    let asks = if sentences::is_question(text) { 0.7 } else { 1.0 };
    (100.0 * prose * typed * early * asks * if is_opaque { 0.25 } else { 1.0 }) as u16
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
