//! The sources that the arguments stand for.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail};
use tempfile::NamedTempFile;

use super::Args;
use crate::{
    cli::WrongCall,
    config::Excluded,
    harness::{Harness, Places, expand},
    import::is_excluded,
};

pub(super) struct Wanted {
    /// Whether the tools' own folders are searched.
    pub all: bool,
    places: Places,
    /// What that search passes over.
    excluded: Excluded,
    pub harnesses: Vec<Harness>,
    paths: Vec<PathBuf>,
    /// Copies of pipes, since a source is read more than once.
    spooled: Vec<NamedTempFile>,
}

impl Wanted {
    pub fn new(args: Args, places: Places, excluded: Excluded) -> Result<Self> {
        let mut wanted = Self {
            all: args.all || args.paths.is_empty(),
            places,
            excluded,
            harnesses: if args.harness.is_empty() { Harness::ALL.into() } else { args.harness },
            paths: Vec::new(),
            spooled: Vec::new(),
        };
        args.paths.into_iter().try_for_each(|path| wanted.add(path))?;
        Ok(wanted)
    }

    /// A path that was given, and that names nothing.
    pub fn missing(&self) -> Option<&PathBuf> {
        self.paths.iter().find(|path| !path.exists())
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        match fs::metadata(&path) {
            _ if path == Path::new("-") => {
                self.spool(io::stdin()).context("cannot read standard input")?
            }
            Ok(kind) if !kind.is_file() && !kind.is_dir() => fs::File::open(&path)
                .and_then(|pipe| self.spool(pipe))
                .with_context(|| format!("cannot read {}", path.display()))?,
            Ok(_) => self.paths.push(path),
            Err(_) => self.paths.push(self.session_named(&path.to_string_lossy())?.unwrap_or(path)),
        }
        Ok(())
    }

    fn spool(&mut self, mut pipe: impl io::Read) -> io::Result<()> {
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut pipe, &mut copy)?;
        self.paths.push(copy.path().to_owned());
        self.spooled.push(copy);
        Ok(())
    }

    /// The file of the session with this id, which tools put in its name or in its folder's.
    fn session_named(&self, id: &str) -> Result<Option<PathBuf>> {
        let is_named = |path: &PathBuf| {
            let mut names =
                path.iter().rev().take(2).filter_map(|name| name.to_str()?.split('.').next());
            names.any(|name| {
                name.strip_suffix(id)
                    .is_some_and(|rest| rest.is_empty() || rest.ends_with(['-', '_']))
            })
        };
        let search = |harness: &Harness| {
            Some((*harness, self.places.sources(*harness).into_iter().find(is_named)?))
        };
        let mut found: Vec<_> = self.harnesses.iter().filter_map(search).collect();
        if let [(one, _), (other, _), ..] = found.as_slice() {
            bail!(WrongCall(format!(
                "{one} and {other} both have a session {id}; say which with --harness"
            )));
        }
        Ok(found.pop().map(|(_, path)| path))
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        let own = self
            .harnesses
            .iter()
            .filter(|_| self.all)
            .flat_map(|harness| self.places.sources(*harness))
            .filter(|path| !is_excluded(&self.excluded, path));
        self.paths.iter().flat_map(|path| expand(path)).chain(own).collect()
    }
}
