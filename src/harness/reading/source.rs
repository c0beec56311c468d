//! The file or folder that is being read.

use std::{fs, path::Path, time::UNIX_EPOCH};

use serde::de::DeserializeOwned;

use super::{Line, Lines, cause_of, parse_document};
use crate::{
    harness::{Harness, Output, ReadError},
    model::Json,
};

/// One file or folder that is being read.
pub(in crate::harness) struct Source<'a> {
    pub harness: Harness,
    pub path: &'a Path,
    pub output: &'a dyn Output,
    /// The time of whatever has none of its own.
    pub modified_ms: i64,
}

impl<'a> Source<'a> {
    pub fn new(
        harness: Harness,
        path: &'a Path,
        output: &'a dyn Output,
    ) -> Result<Self, ReadError> {
        let age = fs::metadata(path)?.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self { harness, path, output, modified_ms: age.as_millis().try_into().unwrap_or(0) })
    }

    /// The file's name up to its first dot.
    pub fn stem(&self) -> &str {
        let name = name_of(self.path);
        name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
    }

    pub fn each_line(&self, visit: impl FnMut(&Line<'_>)) -> Result<(), ReadError> {
        self.each_line_of(self.path, None, visit)
    }

    /// Visits the lines of a file that belongs with this one, as far as the offset `end`.
    pub fn each_line_of(
        &self,
        path: &Path,
        end: Option<u64>,
        mut visit: impl FnMut(&Line<'_>),
    ) -> Result<(), ReadError> {
        let mut lines = Lines::open(path)?;
        while let Some(line) = lines.next()?.filter(|line| end.is_none_or(|end| line.end <= end)) {
            self.output.advance(line.bytes)?;
            visit(&line);
        }
        Ok(())
    }

    /// Visits each record of a JSON Lines file, with its line's number.
    pub fn each_record<T: DeserializeOwned>(
        &self,
        mut visit: impl FnMut(u64, T),
    ) -> Result<(), ReadError> {
        self.each_line(|line| {
            if let Some(record) = self.record(line) {
                visit(line.number, record);
            }
        })
    }

    /// Reads a line as JSON. One that is not a `T` is reported and left out.
    pub fn record<T: DeserializeOwned>(&self, line: &Line<'_>) -> Option<T> {
        let report = |error: serde_json::Error| match error.is_eof() && !line.is_terminated {
            true => self.warn(line.number, "the last line is cut short, and was left out"),
            false => self.left_out(line.number, cause_of(&error)),
        };
        line.parse()?.map_err(report).ok()
    }

    /// Reads a part of a record. One that is not a `T` is reported and left out.
    pub fn part<T: DeserializeOwned>(&self, line: u64, json: &Json) -> Option<T> {
        json.parse().map_err(|cause| self.left_out(line, cause)).ok()
    }

    /// Reads a file that is one JSON document.
    pub fn document<T: DeserializeOwned>(&self, path: &Path) -> Result<T, ReadError> {
        let bytes = fs::read(path)?;
        self.output.advance(bytes.len() as u64)?;
        parse_document(&bytes)
    }

    /// Counts a record that is not understood, unless it is `known` to say nothing that is kept.
    pub fn skip(&self, kind: &str, known: &[&str]) {
        if !known.contains(&kind) {
            self.output.unknown(kind);
        }
    }

    /// The folder `levels` above the file.
    pub fn folder(&self, levels: usize) -> &Path {
        self.path.ancestors().nth(levels).unwrap_or(Path::new("/"))
    }

    pub fn warn(&self, line: u64, message: impl Into<String>) {
        self.output.warn(line, message.into());
    }

    pub fn left_out(&self, line: u64, cause: impl std::fmt::Display) {
        self.warn(line, format!("a record was left out: {cause}"));
    }
}

/// The last part of a path, or nothing if that is not text.
pub(in crate::harness) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
