//! Tags: what a thread can be listed by, beside its folder and its relatives.

use super::ThreadRecord;
use crate::model::{
    Json, JsonObject,
    path::{indexed_folders, normal_path},
};

/// A thread with more members of metadata than this has the one tag [`Tag::much_metadata`].
const TAGGED_MEMBERS: usize = 16;

/// The digest of one fact about a thread. Two facts may share one, so a reader checks each thread.
/// The digests are part of the disk format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tag(pub [u8; 8]);

impl Tag {
    pub fn owner(owner: &str) -> Self {
        Self::of(b'o', &[owner])
    }

    pub fn project(project: &str) -> Self {
        Self::of(b'p', &[project])
    }

    /// For one of a thread's [`indexed_folders`].
    pub fn under(folder: &str) -> Self {
        Self::of(b'u', &[folder])
    }

    pub fn originator(name: &str) -> Self {
        Self::of(b'c', &[name])
    }

    /// Every thread has one of these.
    pub fn provider(name: Option<&str>) -> Self {
        Self::of(b'v', name.as_slice())
    }

    pub fn has_turns() -> Self {
        Self::of(b't', &[])
    }

    pub fn has_parent() -> Self {
        Self::of(b's', &[])
    }

    /// Values that are the same have one tag, however they are written.
    pub fn metadata(key: &str, value: &Json) -> Self {
        match value.parse::<String>() {
            Ok(text) => Self::of(b'm', &[key, "\"", &text]),
            Err(_) if value.as_str().starts_with(['{', '[']) => Self::of(b'm', &[key]),
            Err(_) => Self::of(b'm', &[key, value.as_str()]),
        }
    }

    pub fn much_metadata() -> Self {
        Self::of(b'M', &[])
    }

    fn of(kind: u8, parts: &[&str]) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[kind]);
        for part in parts {
            hasher.update(part.as_bytes()).update(&[0xff]);
        }
        let mut tag = [0; 8];
        hasher.finalize_xof().fill(&mut tag);
        Self(tag)
    }
}

/// A busy thread's rows in the listings move at most once in this many milliseconds, which halves
/// the work of a commit. A read sorts the threads that share a slot.
pub(super) fn update_slot(time_ms: i64) -> i64 {
    time_ms.div_euclid(256)
}

impl ThreadRecord {
    /// Its tags, each once.
    pub(super) fn tags(&self) -> Vec<Tag> {
        let info = &*self.info;
        let mut tags = vec![
            Tag::originator(info.originator.as_deref().unwrap_or_default()),
            Tag::provider(info.model_provider.as_deref()),
        ];
        tags.extend(info.owner.as_deref().map(Tag::owner));
        tags.extend(info.project_id.as_deref().map(Tag::project));
        tags.extend(indexed_folders(&normal_path(&info.cwd)).map(Tag::under));
        tags.extend((self.state.turn_count > 0).then(Tag::has_turns));
        tags.extend(info.parent.map(|_| Tag::has_parent()));
        let members = info.metadata.as_ref().and_then(|it| it.read::<JsonObject>());
        match members.unwrap_or_default() {
            many if many.len() > TAGGED_MEMBERS => tags.push(Tag::much_metadata()),
            few => tags.extend(few.iter().map(|(key, value)| Tag::metadata(key, value))),
        }
        tags.sort_unstable();
        tags.dedup();
        tags
    }

    /// Whether a later version of the thread is sure to have the same rows in every listing.
    pub(super) fn is_listed_as(&self, later: &Self) -> bool {
        let place = |it: &Self| (update_slot(it.state.updated_at_ms), it.state.turn_count > 0);
        std::sync::Arc::ptr_eq(&self.info, &later.info) && place(self) == place(later)
    }
}
