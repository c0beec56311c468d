//! Which later sentences of the user's change an earlier one.
//!
//! Meaning cannot be compared, so it errs towards a link. That only puts both before the reader.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    sentences::{self, Numbers},
    wording,
};
use crate::model::Sentence;

/// A word that no more sentences than this have names a subject.
const RARE: usize = 4;
/// Of a commoner word, only so many of the latest uses are looked at.
const LATEST_USES: usize = 24;
/// Further back than this many sentences, only a rule or a retraction is read as a change.
const LATEST_SENTENCES: usize = 2000;
const MOST_REVISIONS: usize = 2;
const STEM_CHARS: usize = 5;

static FILLERS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    "the and for not but you your our are was were has have had can could would should will must may \
     this that these those with without from into than then there their they them what when where \
     which why how all any every each some more only also just now never always don dont does doesn \
     use using keep make let lets please instead actually rather longer anymore about after before \
     again still want need like yes yeah okay fine sure its one get new out over off other same \
     change changed switch back here been being did think maybe first next well way thing things \
     der die das den dem und nicht nie immer bitte ist ein eine mit für les des une pas pour est \
     toujours jamais los las del una que con para por nunca siempre sempre non"
        .split_whitespace()
        .collect()
});

/// The words of `text` that say what it is about, cut to their stems, as hashes.
pub(super) fn topics(text: &str) -> Vec<u32> {
    let mut stems = String::with_capacity(text.len());
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        if word.contains(sentences::is_unspaced) {
            stems += word;
        } else if word.len() >= 3 && !FILLERS.contains(word) {
            stems.extend(word.strip_suffix('s').unwrap_or(word).chars().take(STEM_CHARS));
        }
        stems.push(' ');
    }
    sentences::words(&stems, Numbers::Alike)
}

/// For each of the ascending places `earlier` in `said`, the places of the sentences that change it.
pub(super) fn find(said: &[Sentence], earlier: &[usize]) -> FxHashMap<usize, Vec<usize>> {
    let recent = said.len().saturating_sub(LATEST_SENTENCES);
    let topics_of = |(at, it): (usize, &Sentence)| {
        let matters = at >= recent || it.rule || it.retracts || earlier.binary_search(&at).is_ok();
        if matters && !it.pasted { topics(&it.note.text) } else { Vec::new() }
    };
    let topics: Vec<_> = said.iter().enumerate().map(topics_of).collect();
    let mut uses = FxHashMap::<u32, Vec<usize>>::default();
    for (at, topics) in topics.iter().enumerate() {
        topics.iter().for_each(|&topic| uses.entry(topic).or_default().push(at));
    }
    let revisions = |&at: &usize| {
        let sentence = &said[at];
        // For each later sentence, how many topics it shares, and whether any is rare.
        let mut shared = FxHashMap::<usize, (usize, bool)>::default();
        for users in topics[at].iter().map(|topic| &uses[topic]) {
            let latest = users.iter().rev().take(LATEST_USES);
            for &later in latest.take_while(|&&later| said[later].place.0 > sentence.place.0) {
                let (count, is_rare) = shared.entry(later).or_default();
                (*count, *is_rare) = (*count + 1, *is_rare || users.len() <= RARE);
            }
        }
        let changes = |&(later, (count, is_rare)): &(usize, (usize, bool))| {
            let (other, sizes) = (&said[later], [topics[at].len(), topics[later].len()]);
            let (fewer, more) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
            let is_close = (count >= 2 && 2 * count >= fewer) || 2 * count >= more;
            let is_related = (is_rare && 4 * count >= fewer) || is_close;
            let is_question = sentences::is_question(&other.note.text);
            (is_rare && is_close && !is_question)
                || (is_related && (other.retracts || wording::contrasts(&other.note.text)))
        };
        let mut found: Vec<_> =
            shared.into_iter().filter(changes).map(|(later, _)| later).collect();
        // "Scratch that" names nothing, and is about the message before it.
        let next = said.partition_point(|other| other.place.0 <= sentence.place.0);
        let reply =
            said[next..].iter().take_while(|it| it.retracts && it.place.0 == said[next].place.0);
        found.extend((next..next + reply.count()).filter(|_| sentence.rule));
        found.sort_unstable();
        found.dedup();
        super::keep_last(&mut found, MOST_REVISIONS);
        (!found.is_empty()).then_some((at, found))
    };
    earlier.iter().filter_map(revisions).collect()
}
