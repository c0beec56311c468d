//! Handovers on their way in, and their size on the way out.

use serde::Deserialize;

use crate::{
    model::{InvalidJson, Json},
    protocol::{Extended, HANDOVER_VERSION, Handover, Result},
    service::error::invalid,
};

/// The size of a handover whose request names none.
pub(crate) const HANDOVER_TOKENS: u64 = 8000;

/// The version is read first, since a later one may have any shape.
pub(crate) fn read_handover(json: &Json) -> Result<Extended<Handover>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let malformed = |cause| {
        invalid(format!(
            "handover: {cause}; give the JSON form, which thread/handover makes with format \"json\""
        ))
    };
    if !json.as_str().starts_with('{') {
        return Err(malformed(InvalidJson::new("it is not an object")));
    }
    let Versioned { version } = json.parse().map_err(malformed)?;
    if !(1..=u64::from(HANDOVER_VERSION)).contains(&version) {
        return Err(invalid(format!(
            "handover: its version is {version}, and this threadle reads version \
             {HANDOVER_VERSION}; upgrade threadle, or make the handover again"
        )));
    }
    json.parse().map_err(malformed)
}
