//! What a client process tells the server about itself.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ModelConfig;
use crate::model::Settings;

/// The settings of the process that a connection came in through. They hold for that connection
/// alone, since the daemon serves processes in many folders and with different models.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClientConfig {
    pub cwd: String,
    pub model: Option<ModelConfig>,
    pub context_window: Option<u64>,
    /// Whether it carries one HTTP request: it is sent only the reply, and its turns are detached.
    #[serde(default)]
    pub is_stateless: bool,
}

impl ClientConfig {
    /// The settings as they hold for a connection: its own model serves a thread that names none.
    pub fn effective(&self, settings: &Settings) -> Settings {
        let mut seen = settings.clone();
        if let Some(config) = &self.model {
            seen.model.get_or_insert_with(|| config.model.clone());
            seen.model_provider.get_or_insert_with(|| config.api.to_string());
        }
        seen
    }

    /// A folder's name in one spelling, taken from the connection's own folder if it is relative. The
    /// file system is not consulted, and a path of another platform is left alone.
    pub fn absolute(&self, cwd: &str) -> String {
        if cwd.starts_with('\\') || cwd.as_bytes().get(1) == Some(&b':') {
            return cwd.to_owned();
        }
        let mut path = PathBuf::new();
        for component in Path::new(&self.cwd).join(cwd).components() {
            match component {
                Component::ParentDir => drop(path.pop()),
                component => path.push(component),
            }
        }
        path.to_string_lossy().into_owned()
    }
}
