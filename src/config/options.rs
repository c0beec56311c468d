//! Where the data is, and what a connection brings with it.

use std::{fmt, path::PathBuf, time::Duration};

use super::{ClientConfig, Excluded, Logging, ModelConfig, Remote};

/// How to reach a home. [`Options::from_env`] gives what the `threadle` command would use.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The data folder.
    pub home: PathBuf,
    /// A `postgres://` URL. Without one, the store is in the home.
    pub store_url: Option<String>,
    /// The working folder of threads that name none.
    pub cwd: PathBuf,
    /// The model that runs live turns and writes summaries for these connections.
    pub model: Option<ModelConfig>,
    /// The default context window, in tokens.
    pub context_window: Option<u64>,
    /// The `threadle` executable that a daemon is started from. By default it is found on `PATH`.
    pub executable: PathBuf,
    /// How long a daemon started with these options outlives its last work. By default, a minute.
    pub idle_timeout: Option<Duration>,
    pub(crate) excluded: Excluded,
    pub(crate) remote: Option<Remote>,
    pub(crate) logging: Logging,
}

impl Options {
    /// The defaults for `home`: its own store, and no model.
    pub fn new(home: impl Into<PathBuf>) -> Self {
        Self {
            home: home.into(),
            store_url: None,
            cwd: std::env::current_dir().unwrap_or_else(|_| "/".into()),
            model: None,
            context_window: None,
            executable: "threadle".into(),
            idle_timeout: None,
            excluded: Excluded::default(),
            remote: None,
            logging: Logging::default(),
        }
    }

    pub(crate) fn client_config(&self) -> ClientConfig {
        ClientConfig {
            cwd: self.cwd.to_string_lossy().into_owned(),
            model: self.model.clone(),
            context_window: self.context_window,
            is_stateless: false,
        }
    }
}

// The store's URL may hold a password.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("home", &self.home)
            .field("cwd", &self.cwd)
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}
