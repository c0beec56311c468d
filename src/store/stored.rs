//! The stored forms of types that the wire uses too, for `#[serde(with = "...")]`.
//!
//! Their fields and variants are the disk format. Renaming or reordering the wire's leaves the disk
//! as it is, and adding one fails to compile until it is given a place here.

use serde::{Deserialize, Serialize};

use crate::model::{Format, GitInfo, TokenUsage, TurnStatus};

#[derive(Serialize, Deserialize)]
#[serde(remote = "TokenUsage")]
pub(super) struct StoredUsage {
    total_tokens: u64,
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
    reasoning_output_tokens: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TurnStatus")]
pub(super) enum StoredTurnStatus {
    Completed,
    Interrupted,
    Failed,
    InProgress,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Format")]
pub(super) enum StoredFormat {
    Items,
    OpenaiResponses,
    OpenaiChat,
    Anthropic,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredGitInfo {
    sha: Option<String>,
    branch: Option<String>,
    origin_url: Option<String>,
}

pub(super) mod git_info {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{GitInfo, StoredGitInfo};

    pub fn serialize<S: Serializer>(info: &Option<GitInfo>, to: S) -> Result<S::Ok, S::Error> {
        let stored =
            |GitInfo { sha, branch, origin_url }| StoredGitInfo { sha, branch, origin_url };
        info.clone().map(stored).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<GitInfo>, D::Error> {
        let read = |StoredGitInfo { sha, branch, origin_url }| GitInfo { sha, branch, origin_url };
        Ok(Option::deserialize(from)?.map(read))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::Json,
        store::{EntryKind, MessageHead, ThreadInfo, decode, encode},
    };

    #[track_caller]
    fn assert_stored(kind: EntryKind, bytes: &[u8]) {
        assert_eq!(encode(&kind), bytes);
        assert_eq!(decode(bytes), Ok(kind));
    }

    #[test]
    fn usage_is_stored_as_in_format_1() {
        let usage = |base: u64| TokenUsage {
            total_tokens: base + 1,
            input_tokens: base + 2,
            cached_input_tokens: base + 3,
            cache_write_input_tokens: base + 4,
            output_tokens: base + 5,
            reasoning_output_tokens: base + 6,
        };
        assert_stored(
            EntryKind::Usage { last: usage(0), turn: usage(10), total: usage(122) },
            &[8, 1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 15, 16, 123, 124, 125, 126, 127, 128, 1],
        );
    }

    #[test]
    fn statuses_and_formats_are_stored_as_in_format_1() {
        use {Format::*, TurnStatus::*};
        for (byte, status) in (0..).zip([Completed, Interrupted, Failed, InProgress]) {
            assert_stored(EntryKind::TurnClosed { status, timed: true }, &[4, byte, 1]);
        }
        for (byte, format) in (0..).zip([Items, OpenaiResponses, OpenaiChat, Anthropic]) {
            let head = MessageHead { format, ..MessageHead::default() };
            assert_stored(EntryKind::Message(head), &[5, byte, 0, 0, 0, 0]);
        }
    }

    #[test]
    fn metadata_keeps_its_names_and_the_members_that_this_version_does_not_know() {
        let members = [
            r#""gitInfo":{"sha":"a","branch":"b","originUrl":"c"}"#,
            r#""metadata":{"b":123456789012345678901234567890, "a":1.0}"#,
            r#""fromTheFuture":{"b":[1,null],"a":18446744073709551615}"#,
        ];
        let mut info: ThreadInfo =
            serde_json::from_str(&format!("{{{}}}", members.join(","))).unwrap();
        assert_eq!(info.git_info.as_ref().unwrap().origin_url.as_deref(), Some("c"));
        info.name = Some("Renamed".to_owned());
        let stored = Json::of(&info);
        for member in members {
            assert!(stored.as_str().contains(member), "{stored}");
        }
    }
}
