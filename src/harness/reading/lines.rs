//! Lines of a text file, however it was saved.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

use serde::de::DeserializeOwned;

use super::{decode, parse};

pub(in crate::harness) const BYTE_ORDER_MARK: char = '\u{feff}';

/// Reads a line at a time, of any length. Only LF ends one.
pub(in crate::harness) struct Lines {
    reader: BufReader<File>,
    buffer: Vec<u8>,
    number: u64,
}

pub(in crate::harness) struct Line<'a> {
    pub number: u64,
    /// Its length in the file.
    pub bytes: u64,
    /// Whether it has its LF. A writer may still be adding to one that has not.
    pub is_terminated: bool,
    text: Cow<'a, str>,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let reader = BufReader::with_capacity(1 << 16, File::open(path)?);
        Ok(Self { reader, buffer: Vec::new(), number: 0 })
    }

    /// The lines in the last `bytes` of a file. The first may have lost its start.
    pub fn open_tail(path: &Path, bytes: u64) -> io::Result<Self> {
        let mut lines = Self::open(path)?;
        let length = lines.reader.get_ref().metadata()?.len();
        lines.reader.seek(SeekFrom::Start(length.saturating_sub(bytes)))?;
        Ok(lines)
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        self.buffer.clear();
        let bytes = self.reader.read_until(b'\n', &mut self.buffer)? as u64;
        self.number += 1;
        Ok((bytes > 0).then(|| Line {
            number: self.number,
            bytes,
            is_terminated: self.buffer.ends_with(b"\n"),
            text: decode(&self.buffer),
        }))
    }
}

impl Line<'_> {
    /// The line without its ending, or a byte-order mark.
    pub fn text(&self) -> &str {
        self.text.trim_start_matches(BYTE_ORDER_MARK).trim_end_matches(['\n', '\r'])
    }

    /// The line as JSON, or none if it is blank.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<serde_json::Result<T>> {
        // A crash can leave a run of NULs where the file had grown but was not yet written.
        let text = self.text().trim_matches(|c: char| c.is_whitespace() || c == '\0');
        (!text.is_empty()).then(|| parse(text))
    }
}
