//! The ledger's rows, and their keys. They are stored with postcard.
//!
//! A call has two rows of its own, by its time and by its thread. It is also added to the sums of a
//! few books, each by the quarter of an hour, by the day and for all time. A report reads the
//! coarsest rows that can answer it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{
    model::{
        ThreadId, TokenUsage,
        path::{indexed_folders, normal_path},
    },
    store::{encode, with_prefix},
};

/// The row that says how far the ledger has followed the journal.
pub(super) const CURSOR: &[u8] = b"c";
/// For each thread, how far its entries are counted.
pub(super) const PROGRESS: &[u8] = b"p";

/// Every time zone's day begins on a quarter of an hour.
pub(super) const QUARTER: i64 = 900;
pub(super) const DAY: i64 = 86_400;
/// The span of a sum over all time.
pub(super) const EVER: i64 = i64::MAX;

/// Counts of tokens, wide enough that taking a call out again is exact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Counts([i128; 6]);

/// One call, or a sum. A sum leaves out what its calls differ in.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Row {
    /// In Unix seconds. For a sum, the start of its span.
    pub time: i64,
    pub model: Option<String>,
    pub cwd: Option<String>,
    pub owner: Option<String>,
    pub thread: Option<ThreadId>,
    pub counts: Counts,
}

/// A set of sums.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) enum Book<'a> {
    /// Of all calls, by model.
    Models,
    /// Of the calls under one folder, by model.
    Folder(&'a str),
    /// Of one owner's calls, or with none of all calls, by model, folder and owner.
    Places(Option<&'a str>),
}

impl Counts {
    pub fn add(&mut self, other: Self, times: i128) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other * times);
    }
}

impl From<TokenUsage> for Counts {
    fn from(usage: TokenUsage) -> Self {
        Self(
            [
                usage.total_tokens,
                usage.input_tokens,
                usage.cached_input_tokens,
                usage.cache_write_input_tokens,
                usage.output_tokens,
                usage.reasoning_output_tokens,
            ]
            .map(i128::from),
        )
    }
}

impl From<Counts> for TokenUsage {
    fn from(counts: Counts) -> Self {
        let [
            total_tokens,
            input_tokens,
            cached_input_tokens,
            cache_write_input_tokens,
            output_tokens,
            reasoning_output_tokens,
        ] = counts.0.map(|count| u64::try_from(count.max(0)).unwrap_or(u64::MAX));
        Self {
            total_tokens,
            input_tokens,
            cached_input_tokens,
            cache_write_input_tokens,
            output_tokens,
            reasoning_output_tokens,
        }
    }
}

impl Row {
    /// Every row that this call is counted in, with its key.
    pub fn postings(&self) -> Vec<(Vec<u8>, Self)> {
        let (owner, own) = (self.owner.as_deref(), self.identity());
        let by_thread = calls_of(owner, self.thread);
        let mut rows = vec![
            ([&at(b"s", self.time)[..], &own].concat(), self.clone()),
            ([&at(&by_thread, self.time)[..], &own].concat(), self.clone()),
        ];
        let folder = normal_path(self.cwd.as_deref().unwrap_or_default());
        let books = [Book::Models, Book::Places(None)].into_iter();
        let books = books.chain(owner.map(|_| Book::Places(owner)));
        for book in books.chain(indexed_folders(&folder).map(Book::Folder)) {
            let sum = match book {
                Book::Places(_) => Self { thread: None, ..self.clone() },
                _ => Self { model: self.model.clone(), counts: self.counts, ..Self::default() },
            };
            for span in [QUARTER, DAY, EVER] {
                let time = if span == EVER { 0 } else { self.time - self.time.rem_euclid(span) };
                let key = [&at(&book.prefix(span), time)[..], &sum.identity()].concat();
                rows.push((key, Self { time, ..sum.clone() }));
            }
        }
        rows
    }

    /// Tells it from the other rows of its time.
    fn identity(&self) -> [u8; 12] {
        digest(&(&self.model, &self.cwd, &self.owner, self.thread))
    }
}

impl Book<'_> {
    fn prefix(self, span: i64) -> Vec<u8> {
        [b"m", &digest(&(self, span))[..]].concat()
    }

    /// The keys of its sums over `span` that start in `period`. A span of 1 gives everyone's calls.
    pub fn keys(self, span: i64, period: &Range<i64>) -> Range<Vec<u8>> {
        let prefix = if span == 1 { b"s".to_vec() } else { self.prefix(span) };
        at(&prefix, period.start)..at(&prefix, period.end)
    }
}

/// The prefix of the calls of one of an owner's threads, or of all of them.
pub(super) fn calls_of(owner: Option<&str>, thread: Option<ThreadId>) -> Vec<u8> {
    let thread = thread.as_ref().map_or(&[][..], |id| id.as_bytes());
    [b"t", &digest(&owner)[..], thread].concat()
}

/// The keys of the calls that a thread made in `period`.
pub(super) fn thread_keys(
    owner: Option<&str>,
    thread: ThreadId,
    period: &Range<i64>,
) -> Range<Vec<u8>> {
    let prefix = calls_of(owner, Some(thread));
    at(&prefix, period.start)..at(&prefix, period.end)
}

pub(super) fn owner_keys(owner: &str) -> Range<Vec<u8>> {
    with_prefix(&calls_of(Some(owner), None))
}

/// Flipping the sign bit makes times before 1970 sort first.
fn at(prefix: &[u8], time: i64) -> Vec<u8> {
    [prefix, &(time ^ i64::MIN).to_be_bytes()].concat()
}

fn digest(value: &impl Serialize) -> [u8; 12] {
    let mut digest = [0; 12];
    blake3::Hasher::new().update(&encode(value)).finalize_xof().fill(&mut digest);
    digest
}
