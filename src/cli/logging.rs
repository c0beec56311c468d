//! The log of a daemon or a listener. It holds no content and no secret, at any level.

use std::panic;

use tracing_subscriber::{filter::Targets, fmt::MakeWriter, prelude::*};

use crate::config::Logging;

/// Sends this process's log to `writer`.
pub(super) fn start(logging: Logging, writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let log = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false);
    let log = if logging.is_json { log.json().flatten_event(true).boxed() } else { log.boxed() };
    // Other crates' events may quote what they carry.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), logging.level);
    tracing_subscriber::Registry::default().with(log).with(ours).init();
    // So may a panic's message.
    panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "a bug in threadle");
    }));
}
