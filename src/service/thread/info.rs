//! What a client says about a thread beside its settings, checked.

use crate::{
    model::{Json, JsonObject, floor_char_boundary},
    protocol::{Error, ErrorKind, Result},
    service::{connections::Caller, error::invalid},
    store::{ThreadInfo, ThreadRecord},
};

const MAX_EXTERNAL_ID_BYTES: usize = 1024;

const MAX_METADATA_BYTES: usize = 1 << 20;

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
    if metadata.as_str().len() > MAX_METADATA_BYTES {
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
    record.info.import_cursor.as_ref()?.parse().ok()
}
