//! The daemon's log.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

use crate::platform;
use crate::platform::Anchor;
use crate::rpc::Home;

const MAX_BYTES: u64 = 1 << 20;

/// A file that is moved aside when it is full, in place of the one moved aside before.
#[derive(Debug, Clone)]
pub(crate) struct Log {
    path: PathBuf,
    home: Arc<Anchor>,
}

impl Log {
    pub fn new(home: &Home) -> io::Result<Self> {
        Ok(Self { path: home.log(), home: Arc::new(Anchor::open(home.path())?) })
    }
}

// Events are rare, so the file is opened for each, and can be removed at any time.
impl Write for Log {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        if !self.home.is_in_place() {
            return Err(io::ErrorKind::NotFound.into());
        }
        if fs::metadata(&self.path).is_ok_and(|file| file.len() >= MAX_BYTES) {
            fs::rename(&self.path, self.path.with_extension("log.old"))?;
        }
        platform::private_file().append(true).open(&self.path)?.write(event)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_its_latest_events_in_bounded_space() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::prepare(folder.path()).unwrap();
        let mut log = Log::new(&home).unwrap();
        for event in 0..50 {
            log.write_all(format!("{}event {event}\n", " ".repeat(60_000)).repeat(2).as_bytes())
                .unwrap();
        }
        let files = fs::read_dir(folder.path()).unwrap();
        let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!(bytes < 3 * MAX_BYTES, "{bytes}");
        assert!(fs::read_to_string(home.log()).unwrap().ends_with("event 49\n"));
    }
}
