//! Lines of a text file, however it was saved.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

use serde::de::DeserializeOwned;

use super::{BYTE_ORDER_MARK, decode, parse};

const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Reads a line at a time, of any length. Only LF ends one.
pub(in crate::harness) struct Lines {
    reader: Box<dyn BufRead>,
    /// Whether the file is compressed, so that its lines' offsets are not the file's.
    pub is_compressed: bool,
    buffer: Vec<u8>,
    number: u64,
    offset: u64,
}

pub(in crate::harness) struct Line<'a> {
    pub number: u64,
    /// Its length in the file.
    pub bytes: u64,
    /// The offset just after it.
    pub end: u64,
    /// Whether it has its LF. A writer may still be adding to one that has not.
    pub is_terminated: bool,
    text: Cow<'a, str>,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut lines = Self::open_at(path, 0, 0)?;
        lines.is_compressed = lines.reader.fill_buf()?.starts_with(ZSTD_MAGIC);
        if lines.is_compressed {
            lines.reader = Box::new(BufReader::new(zstd::Decoder::with_buffer(lines.reader)?));
        }
        Ok(lines)
    }

    /// The lines of a plain file from `offset` on, where `number` of them have gone before.
    pub fn open_at(path: &Path, offset: u64, number: u64) -> io::Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let reader = Box::new(BufReader::with_capacity(1 << 16, file));
        Ok(Self { reader, is_compressed: false, buffer: Vec::new(), number, offset })
    }

    /// The lines in the last `bytes` of a file. The first may have lost its start.
    pub fn open_tail(path: &Path, bytes: u64) -> io::Result<Self> {
        let lines = Self::open(path)?;
        if lines.is_compressed {
            return Ok(lines);
        }
        Self::open_at(path, path.metadata()?.len().saturating_sub(bytes), 0)
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        self.buffer.clear();
        let bytes = self.reader.read_until(b'\n', &mut self.buffer)? as u64;
        (self.number, self.offset) = (self.number + 1, self.offset + bytes);
        Ok((bytes > 0).then(|| Line {
            number: self.number,
            bytes,
            end: self.offset,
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
