//! How much a server logs, and in which form.

use tracing::level_filters::LevelFilter;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Logging {
    pub level: LevelFilter,
    pub is_json: bool,
}

impl Default for Logging {
    fn default() -> Self {
        Self { level: LevelFilter::INFO, is_json: false }
    }
}

impl Logging {
    /// The variables that give a daemon these settings.
    pub fn variables(self) -> [(&'static str, String); 2] {
        let format = if self.is_json { "json" } else { "text" };
        [("THREADLE_LOG", self.level.to_string()), ("THREADLE_LOG_FORMAT", format.to_owned())]
    }
}
