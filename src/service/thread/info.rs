//! What a client says about a thread beside its settings, checked.

use serde_json::Value;

use crate::{
    model::{Json, JsonObject, ThreadId, floor_char_boundary},
    protocol::{Error, ErrorKind, Result},
    service::{connections::Caller, error::invalid},
    store::{ThreadInfo, ThreadRecord},
};

const MAX_EXTERNAL_ID_BYTES: usize = 1024;

const MAX_METADATA_BYTES: usize = 1 << 20;
/// How many bytes JSON may spend on one.
const MOST_ESCAPED: usize = 6;

pub(crate) const MAX_NAME_BYTES: usize = 4096;

pub(crate) const MAX_LABEL_BYTES: usize = 4096;

/// What a caller says about a thread that it creates, checked.
pub(crate) fn own_keys(
    caller: &Caller,
    external_id: Option<String>,
    metadata: Option<Json>,
) -> Result<ThreadInfo> {
    if external_id.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_EXTERNAL_ID_BYTES) {
        return Err(invalid(format!("externalId takes 1 to {MAX_EXTERNAL_ID_BYTES} bytes")));
    }
    metadata.as_ref().map(check_metadata).transpose()?;
    let originator = Some(caller.peer().client_name().to_owned());
    Ok(ThreadInfo { external_id, metadata, originator, ..ThreadInfo::default() })
}

pub(crate) fn check_metadata(metadata: &Json) -> Result<JsonObject> {
    // Spaces and escapes are the choice of a client's JSON library, and do not count.
    let compact = || metadata.parse::<Value>().map_or(usize::MAX, |value| value.to_string().len());
    let sent = metadata.as_str().len();
    if sent > MAX_METADATA_BYTES
        && (sent > MOST_ESCAPED * MAX_METADATA_BYTES || compact() > MAX_METADATA_BYTES)
    {
        let message = format!(
            "metadata is over the limit of {MAX_METADATA_BYTES} bytes; keep large state in a custom item"
        );
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    metadata.parse().map_err(|_| invalid("metadata must be a JSON object"))
}

/// As much of a name that came from a file as a thread may have.
pub(crate) fn fitting_name(mut name: String) -> String {
    name.truncate(floor_char_boundary(&name, MAX_NAME_BYTES));
    name
}

/// The cursor of the thread's latest import.
pub(crate) fn import_cursor(record: &ThreadRecord) -> Option<String> {
    record.info.import_cursor.as_ref()?.read()
}

/// Fails for a name or a folder that is too long to be in every list.
pub(crate) fn check_length(field: &str, text: &str) -> Result<()> {
    if text.len() > MAX_NAME_BYTES {
        let message = format!("{field} takes up to {MAX_NAME_BYTES} bytes, and has {}", text.len());
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(())
}

/// Checks the texts that a list of threads gives. One that was there `before` may stay as it is.
pub(super) fn check_listed(before: Option<&ThreadInfo>, after: &ThreadInfo) -> Result<()> {
    fn listed(info: &ThreadInfo) -> [(&'static str, Option<&String>); 10] {
        let git = info.git_info.as_ref();
        [
            ("cwd", Some(&info.cwd)),
            ("model", info.model.as_ref()),
            ("modelProvider", info.model_provider.as_ref()),
            ("effort", info.effort.as_ref()),
            ("originator", info.originator.as_ref()),
            ("threadSource", info.thread_source.as_ref()),
            ("projectId", info.project_id.as_ref()),
            ("gitInfo.sha", git.and_then(|git| git.sha.as_ref())),
            ("gitInfo.branch", git.and_then(|git| git.branch.as_ref())),
            ("gitInfo.originUrl", git.and_then(|git| git.origin_url.as_ref())),
        ]
    }
    let is_new = |member: &_| before.is_none_or(|before| !listed(before).contains(member));
    let long = listed(after)
        .into_iter()
        .filter(|(_, text)| text.is_some_and(|text| text.len() > MAX_NAME_BYTES));
    long.filter(is_new)
        .try_for_each(|(field, text)| check_length(field, text.map_or("", String::as_str)))
}

/// The `externalId` that a thread gets when its own export is imported.
pub(crate) fn exported_key(thread: ThreadId) -> String {
    format!("threadle:{thread}")
}
