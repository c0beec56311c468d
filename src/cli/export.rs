//! `threadle export`

use std::{
    fs,
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use tempfile::NamedTempFile;

use super::{Context, naming, output};
use crate::{
    client::Client,
    harness::{Foreign, NativeWriter, Transcript},
    model::ThreadId,
    protocol::{ThreadExportParams, ThreadExportResponse},
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    thread: naming::Which,
    /// What to write
    #[arg(long, value_enum, default_value = "threadle")]
    format: Format,
    /// Write to this file, or in this folder under the name that the format's tool expects
    #[arg(long, short, value_name = "PATH")]
    out: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Everything, with every branch, for `threadle import`
    Threadle,
    /// A page to read
    Markdown,
    /// A rollout that Codex resumes
    Codex,
    /// A session that Pi loads
    Pi,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let id = args.thread.find(context, &client).await?.id;
    let export = Export::begin(client, id, args.format).await?;
    let Some(mut path) = args.out else { return print(export, context).await };
    if path.is_dir() {
        path.push(export.file_name());
    }
    save(export, &path).await.with_context(|| format!("cannot write {}", path.display()))?;
    let saved = serde_json::json!({"threadId": id, "path": path.to_string_lossy()});
    context.print(&saved, |out| writeln!(out, "{}", output::safe(&path.to_string_lossy())))
}

async fn print(export: Export, context: &Context) -> Result<()> {
    let is_markdown = matches!(export, Export::Foreign(Foreign::Markdown, _));
    if !(io::stdout().is_terminal() || context.json && is_markdown) {
        return export.write(io::stdout()).await;
    }
    let mut bytes = Vec::new();
    export.write(&mut bytes).await?;
    let text = String::from_utf8(bytes)?;
    if is_markdown {
        context.print(&serde_json::json!({"markdown": text}), |out| {
            write!(out, "{}", output::safe(&text))
        })
    } else {
        Ok(write!(output::stdout(), "{}", output::safe(&text))?)
    }
}

/// A file that is there is replaced only by a whole export.
async fn save(export: Export, path: &Path) -> Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|kind| !kind.is_file()) {
        return export.write(fs::File::create(path)?).await;
    }
    let absolute = std::path::absolute(path)?;
    let folder = absolute.parent().unwrap_or(&absolute);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    export.write(&mut file).await?;
    Ok(file.persist(path).map(drop)?)
}

enum Export {
    /// It is written as its pages arrive.
    Native(Box<Pages>),
    Foreign(Foreign, Box<Transcript>),
}

struct Pages {
    client: Client,
    params: ThreadExportParams,
    page: ThreadExportResponse,
}

impl Pages {
    /// Turns to the next page, and says whether there was one.
    async fn turn(&mut self) -> Result<bool> {
        let Some(cursor) = self.page.next_cursor.take() else { return Ok(false) };
        self.page = self
            .client
            .call(ThreadExportParams { cursor: Some(cursor), ..self.params.clone() })
            .await?;
        Ok(true)
    }
}

impl Export {
    async fn begin(client: Client, thread_id: ThreadId, format: Format) -> Result<Self> {
        let foreign = match format {
            Format::Threadle => None,
            Format::Markdown => Some(Foreign::Markdown),
            Format::Codex => Some(Foreign::Codex),
            Format::Pi => Some(Foreign::Pi),
        };
        let params = ThreadExportParams { thread_id, flatten: foreign.is_some(), cursor: None };
        let mut pages = Pages { page: client.call(params.clone()).await?, client, params };
        let Some(foreign) = foreign else { return Ok(Self::Native(pages.into())) };
        let mut transcript = Transcript::new(thread_id, pages.page.header.clone());
        loop {
            pages.page.events.drain(..).for_each(|event| transcript.push(event));
            if !pages.turn().await? {
                return Ok(Self::Foreign(foreign, transcript.into()));
            }
        }
    }

    fn file_name(&self) -> String {
        match self {
            Self::Native(pages) => format!("{}.threadle.jsonl", pages.params.thread_id),
            Self::Foreign(format, transcript) => transcript.file_name(*format),
        }
    }

    async fn write(self, out: impl Write) -> Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Foreign(format, transcript) => transcript.write(format, &mut out)?,
            Self::Native(mut pages) => {
                let mut writer =
                    NativeWriter::new(&mut out, pages.params.thread_id, pages.page.header.clone())?;
                writer.write(&pages.page.events)?;
                while pages.turn().await? {
                    writer.write(&pages.page.events)?;
                }
            }
        }
        Ok(out.flush()?)
    }
}
