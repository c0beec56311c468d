//! The settings of this process, as a command reads them.

use std::{env, path::PathBuf};

use anyhow::{Context as _, Result};

use super::output;
pub(super) use crate::config::settings::{Override, from_environment};
use crate::config::{
    Options,
    settings::{Settings, home},
};

/// The settings of this process.
pub(super) fn load(overrides: &[Override]) -> Result<Options> {
    let home = home()?;
    let settings = Settings::read(&home, overrides)?;
    settings.doubts().iter().for_each(output::warn);
    Ok(Options { executable: executable()?, ..settings.options(home)? })
}

/// The home, and nothing else that is set.
pub(super) fn defaults() -> Result<Options> {
    Ok(Options { executable: executable()?, ..Options::new(home()?) })
}

fn executable() -> Result<PathBuf> {
    env::current_exe().context("cannot find the path of this executable")
}
