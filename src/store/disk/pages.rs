//! Reading rows straight from sled's file, for a repair.
//!
//! sled gives up on a whole segment, or the whole file, for one bad message. Each message has a
//! checksum of its own, so here a bad one costs only the rows that are in it.

use std::{collections::HashMap, fs::File, ops::Bound};

use crate::{platform, store::Result};

const SEGMENT_BYTES: u64 = 512 << 10;
/// The kinds of message that hold rows: a whole page, and one change to a page.
const PAGE: u8 = 8;
const CHANGE: u8 = 10;

/// Where a sound message's body is. They sort in the order that they were written in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Message {
    segment: u64,
    offset: u64,
    length: usize,
    kind: u8,
    page: u64,
}

/// The keys that a page covers. Its own are stored without `prefix`.
struct Page {
    prefix: Vec<u8>,
    keys: (Bound<Vec<u8>>, Bound<Vec<u8>>),
}

type Rows<'a> = Vec<(&'a [u8], &'a [u8])>;

/// Replays every message of `log` that can be read into `tree`.
pub(super) fn replay(log: &File, tree: &sled::Tree) -> Result<()> {
    let mut messages = messages(log)?;
    messages.sort_unstable();
    // The changes before a page was last written whole may be to another page of that number.
    let wholes = messages.iter().enumerate().filter(|(_, message)| message.kind == PAGE);
    let latest: HashMap<_, _> = wholes.map(|(place, message)| (message.page, place)).collect();
    let mut pages = HashMap::new();
    for (place, message) in messages.iter().enumerate() {
        let mut body = vec![0; message.length];
        platform::read_at(log, &mut body, message.offset)?;
        if message.kind == PAGE {
            let Some((page, rows)) = Reader(&body).leaf() else { continue };
            for key in tree.range(page.keys.clone()).keys() {
                tree.remove(key?)?;
            }
            for (suffix, value) in rows {
                tree.insert([&page.prefix[..], suffix].concat(), value)?;
            }
            if latest[&message.page] == place {
                pages.insert(message.page, page);
            }
        } else if let Some(page) = pages.get(&message.page)
            && let Some((suffix, value)) = Reader(&body).change()
        {
            let key = [&page.prefix[..], suffix].concat();
            match value {
                Some(value) => tree.insert(key, value)?,
                None => tree.remove(key)?,
            };
        }
    }
    Ok(())
}

/// Every offset is tried, since a damaged message does not say where the next one starts.
fn messages(log: &File) -> Result<Vec<Message>> {
    let (length, mut messages) = (log.metadata()?.len(), Vec::new());
    for start in (0..length).step_by(SEGMENT_BYTES as usize) {
        let mut segment = vec![0; SEGMENT_BYTES.min(length - start) as usize];
        platform::read_at(log, &mut segment, start)?;
        let mut at = 0;
        while at < segment.len() {
            let Some(message) = sound_message(&segment[at..], start + at as u64) else {
                at += 1;
                continue;
            };
            at = (message.offset - start) as usize + message.length;
            messages.push(message);
        }
    }
    Ok(messages)
}

/// The message that `bytes` start with, if they do. They are at `offset` in the file.
fn sound_message(bytes: &[u8], offset: u64) -> Option<Message> {
    let (stored, rest) = bytes.split_first_chunk::<4>()?;
    let mut reader = Reader(rest);
    let kind = reader.byte().filter(|kind| matches!(*kind, PAGE | CHANGE))?;
    let (length, segment, page) = (reader.length()?, reader.number()?, reader.number()?);
    let header = &rest[..rest.len() - reader.0.len()];
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(reader.take(length)?);
    checksum.update(header);
    let offset = offset + (stored.len() + header.len()) as u64;
    (!checksum.finalize() == u32::from_le_bytes(*stored)).then_some(Message {
        segment,
        offset,
        length,
        kind,
        page,
    })
}

/// sled 0.34's encoding.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// A page of rows. None for one of the tree's inner pages, or one that is being merged away.
    fn leaf(mut self) -> Option<(Page, Rows<'a>)> {
        let (_next, _merging_child) = (self.number()?, self.number()?);
        let (is_merging, prefix_length) = (self.byte()? != 0, self.byte()?);
        let (first, end) = (self.bytes()?, self.bytes()?);
        if is_merging || self.byte()? != 0 {
            return None;
        }
        let count = self.length()?;
        let mut column = || (0..count).map(|_| self.bytes()).collect::<Option<Vec<_>>>();
        let rows = column()?.into_iter().zip(column()?).collect();
        let end = if end.is_empty() { Bound::Unbounded } else { Bound::Excluded(end.to_vec()) };
        let prefix = first.get(..prefix_length.into())?.to_vec();
        Some((Page { prefix, keys: (Bound::Included(first.to_vec()), end) }, rows))
    }

    /// A key, with its new value or with none.
    fn change(mut self) -> Option<(&'a [u8], Option<&'a [u8]>)> {
        match self.byte()? {
            0 => Some((self.bytes()?, Some(self.bytes()?))),
            1 => Some((self.bytes()?, None)),
            _ => None,
        }
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    fn length(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    /// SQLite 4's variable-length integer, but little-endian in its longer forms.
    fn number(&mut self) -> Option<u64> {
        let first = self.byte()?;
        let mut next = || self.byte().map(u64::from);
        match u64::from(first) {
            first @ 0..=240 => Some(first),
            first @ 241..=248 => Some(240 + 256 * (first - 241) + next()?),
            249 => Some(2288 + 256 * next()? + next()?),
            first => (0..first - 247).try_fold(0, |sum, place| Some(sum | next()? << (8 * place))),
        }
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::disk::database::Database;

    #[test]
    fn an_undamaged_file_gives_exactly_the_rows_that_sled_has_after_splits_and_merges() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [source, copy] =
            folders.each_ref().map(|folder| Database::open(folder.path()).unwrap());
        let key = |number: u32| [&b"prefix"[..], &(number * 7919 % 3000).to_be_bytes()].concat();
        for round in 0..4 {
            for number in 0..3000 {
                source.tree.insert(key(number), vec![round; number as usize % 400]).unwrap();
            }
            for number in (0..3000).filter(|number| number % 11 != u32::from(round)) {
                source.tree.remove(key(number)).unwrap();
            }
            source.tree.flush().unwrap();
        }
        replay(&File::open(folders[0].path().join("db")).unwrap(), &copy.tree).unwrap();
        assert_eq!(source.tree.len(), 273);
        assert!(copy.tree.iter().eq(source.tree.iter()));
    }
}
