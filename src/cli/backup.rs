//! `threadle backup` and `threadle restore-backup`
//!
//! A backup file is [`MAGIC`], then blocks, each behind its length and its CRC-32, then a block of
//! length 0.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use indicatif::HumanBytes;
use serde_json::json;

use super::{Context, output};
use crate::protocol::{StoreBackupParams, StoreRestoreParams, StoreRestoreResponse};

const MAGIC: &[u8] = b"threadle backup\n";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The backup file
    file: PathBuf,
}

pub(super) async fn backup(Args { file }: Args, context: &Context) -> Result<()> {
    let cannot_write = || format!("cannot write {}", file.display());
    let is_other_file = file
        .metadata()
        .is_ok_and(|found| !found.is_file() || (found.len() > 0 && Blocks::open(&file).is_err()));
    ensure!(!is_other_file, "{} exists and is no backup; choose another name", file.display());
    let client = context.connect().await?;
    // An earlier backup of this name stays whole until the new one is on disk.
    let folder =
        file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut out =
        BufWriter::new(tempfile::NamedTempFile::new_in(folder).with_context(cannot_write)?);
    out.write_all(MAGIC).with_context(cannot_write)?;
    let mut cursor = None;
    let threads = loop {
        let page = client.call(StoreBackupParams { cursor }).await?;
        write_block(&mut out, &BASE64_STANDARD.decode(page.block)?).with_context(cannot_write)?;
        cursor = page.next_cursor;
        if cursor.is_none() {
            break page.threads;
        }
    };
    let finish = || -> Result<u64> {
        write_block(&mut out, &[])?;
        let draft = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        draft.as_file().sync_all()?;
        let bytes = draft.persist(&file)?.metadata()?.len();
        File::open(folder)?.sync_all()?;
        Ok(bytes)
    };
    let bytes = finish().with_context(cannot_write)?;
    context.print(&json!({"file": file, "threads": threads, "bytes": bytes}), |out| {
        writeln!(
            out,
            "Backed up {} to {} ({}).",
            output::count(threads, "thread"),
            file.display(),
            HumanBytes(bytes)
        )
    })
}

pub(super) async fn restore(Args { file }: Args, context: &Context) -> Result<()> {
    let cannot_read = || format!("cannot restore {}", file.display());
    // The whole file is checked first, so that a damaged one changes nothing.
    let mut blocks = Blocks::open(&file).with_context(cannot_read)?;
    while blocks.next().with_context(cannot_read)?.is_some() {}

    let (client, mut all) = (context.connect().await?, StoreRestoreResponse::default());
    let mut blocks = Blocks::open(&file).with_context(cannot_read)?;
    while let Some(block) = blocks.next().with_context(cannot_read)? {
        let done = client.call(StoreRestoreParams { block: BASE64_STANDARD.encode(block) }).await?;
        all.restored.extend(done.restored);
        all.unchanged.extend(done.unchanged);
        all.skipped.extend(done.skipped);
    }
    context.print(&all, |out| {
        let (restored, unchanged) = (all.restored.len() as u64, all.unchanged.len());
        writeln!(
            out,
            "Restored {}; {unchanged} already there.",
            output::count(restored, "thread")
        )?;
        all.skipped.iter().try_for_each(|id| writeln!(out, "Left out {id}"))
    })?;
    if !all.skipped.is_empty() {
        bail!(
            "the threads left out have changed since the backup; \
             restore into a new THREADLE_HOME to get them as they were"
        );
    }
    Ok(())
}

fn write_block(out: &mut impl Write, block: &[u8]) -> Result<()> {
    out.write_all(&u32::try_from(block.len())?.to_be_bytes())?;
    out.write_all(&crc32fast::hash(block).to_be_bytes())?;
    Ok(out.write_all(block)?)
}

struct Blocks(BufReader<File>);

impl Blocks {
    fn open(path: &Path) -> Result<Self> {
        let mut blocks = Self(BufReader::new(File::open(path)?));
        ensure!(blocks.read(MAGIC.len() as u64)? == MAGIC, "it is no threadle backup");
        Ok(blocks)
    }

    fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let header = self.read(8)?;
        let ([length, checksum], _) = header.as_chunks() else { bail!("it is cut short") };
        let length = u32::from_be_bytes(*length);
        let block = self.read(length.into())?;
        ensure!(block.len() == length as usize, "it is cut short");
        ensure!(
            crc32fast::hash(&block) == u32::from_be_bytes(*checksum),
            "it is damaged: a block fails its checksum"
        );
        ensure!(length > 0 || self.read(1)?.is_empty(), "it is damaged: more follows its end");
        Ok(Some(block).filter(|block| !block.is_empty()))
    }

    fn read(&mut self, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.by_ref().take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
