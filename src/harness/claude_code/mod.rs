//! Claude Code's transcripts: a tree of records, among which sub-agents' may be mixed.

mod boundary;
mod chain;
mod file;
mod queued;
mod records;
mod results;
mod titles;
mod user;

pub(super) use self::file::read;
