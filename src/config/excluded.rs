//! The folders whose sessions are not recorded.

use std::{
    env,
    path::{Path, PathBuf},
};

/// Folders, each with all that is below it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Excluded(Vec<PathBuf>);

impl Excluded {
    /// Reads a TOML array, or a list in the form of `PATH`. None if a folder is relative, since a
    /// hook runs in any folder.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let folders: Vec<PathBuf> = match text.starts_with('[') {
            true => text.parse::<toml::Value>().ok()?.try_into().ok()?,
            false => env::split_paths(text).filter(|it| !it.as_os_str().is_empty()).collect(),
        };
        let absolute = |folder: PathBuf| match folder.strip_prefix("~") {
            Ok(rest) => Some(env::home_dir()?.join(rest)),
            Err(_) => folder.is_absolute().then_some(folder),
        };
        folders.into_iter().map(absolute).collect::<Option<_>>().map(Self)
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.0
    }

    /// Whether `folder` is one of them or lies below one, by its own name or through a link.
    pub fn covers(&self, folder: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.0.iter().any(|it| folder.starts_with(it) || real(folder).starts_with(real(it)))
    }
}
