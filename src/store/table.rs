//! Small ordered tables beside the threads, whose rows the store does not look into.

use std::ops::Range;

use bytes::Bytes;

/// A backup holds none of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Table {
    /// Sums of tokens, which can be made anew from the entries.
    Usage,
    /// Who may connect.
    Tokens,
}

impl Table {
    /// What it is stored under.
    pub(super) fn letter(self) -> u8 {
        match self {
            Self::Usage => b'G',
            Self::Tokens => b'P',
        }
    }
}

/// A key, which is at most a few hundred bytes long, and its value.
pub(crate) type TableRow = (Vec<u8>, Bytes);

/// Which rows to read.
#[derive(Debug, Clone)]
pub(crate) enum Select {
    /// The first so many of a range.
    Range(Range<Vec<u8>>, usize),
    /// Those of these keys that have a row.
    Keys(Vec<Vec<u8>>),
}

/// One atomic write to a table.
#[derive(Debug, Clone, Default)]
pub(crate) struct TableWrite {
    /// A key, and the short value that it must still have. None stands for no row.
    pub expected: (Vec<u8>, Option<Bytes>),
    /// Each key once. None removes its row.
    pub rows: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

/// Every key that starts with `prefix`, which has a byte below 255.
pub(crate) fn with_prefix(prefix: &[u8]) -> Range<Vec<u8>> {
    let mut end = prefix.to_vec();
    while end.pop_if(|byte| *byte == u8::MAX).is_some() {}
    if let Some(last) = end.last_mut() {
        *last += 1;
    }
    prefix.to_vec()..end
}
