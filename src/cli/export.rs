//! `threadle export`

use std::{
    fs,
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use tempfile::NamedTempFile;

use super::{Context, naming, output, resume::command_line, tools};
use crate::{
    client::Client,
    harness::{Foreign, NativeWriter, Transcript},
    model::{Thread, ThreadId, now_ms},
    protocol::{ThreadBindParams, ThreadExportParams, ThreadExportResponse},
    resume::{self, Session},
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
    /// A session that Claude Code resumes
    ClaudeCode,
    /// A rollout that Codex resumes
    Codex,
    /// A session that Pi loads
    Pi,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let thread = args.thread.find(context, &client).await?;
    if !matches!(args.format, Format::Threadle | Format::Markdown) {
        // The file may be one that this export is about to replace.
        let caught_up = resume::catch_up(&client, &context.options.home, thread.id).await;
        caught_up.context("cannot import what a session of this thread has added")?;
    }
    let mut export = Export::begin(client.clone(), thread.id, args.format).await?;
    if let Export::Foreign(_, transcript) = &mut export {
        transcript.codex_provider = resume::codex_provider(&tools::places(context));
    }
    let path = args.out.map(|it| if it.is_dir() { it.join(export.file_name()) } else { it });
    let session = export.bind(&client, &thread, path.as_deref()).await?;
    let Some(path) = path else { return print(export, context).await };
    save(export, &path).await.with_context(|| format!("cannot write {}", path.display()))?;
    let mut saved = serde_json::json!({"threadId": thread.id, "path": path.to_string_lossy()});
    if let Some(session) = &session {
        saved["argv"] = session.argv().into();
    }
    context.print(&saved, |out| writeln!(out, "{}", output::safe(&path.to_string_lossy())))?;
    if let Some(session) = session.filter(|_| !context.json) {
        let is_codex = session.tool == Foreign::Codex;
        let when = if is_codex { "Once it is in Codex's `sessions` folder, r" } else { "R" };
        output::note(format_args!("{when}esume it with: {}", command_line(&session)));
    }
    Ok(())
}

async fn print(export: Export, context: &Context) -> Result<()> {
    let is_markdown = matches!(export, Export::Markdown(_));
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
    Markdown(Box<Transcript>),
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
        let tool = match format {
            Format::Threadle => {
                let params = ThreadExportParams { thread_id, flatten: false, cursor: None };
                let page = client.call(params.clone()).await?;
                return Ok(Self::Native(Pages { client, params, page }.into()));
            }
            Format::Markdown => None,
            Format::ClaudeCode => Some(Foreign::ClaudeCode),
            Format::Codex => Some(Foreign::Codex),
            Format::Pi => Some(Foreign::Pi),
        };
        let (header, path) = client.present_path(thread_id).await?;
        let transcript = Box::new(Transcript::new(thread_id.to_string(), header, path, now_ms()));
        Ok(match tool {
            Some(tool) => Self::Foreign(tool, transcript),
            None => Self::Markdown(transcript),
        })
    }

    /// Binds a tool's session to the thread. A store that takes no write can still be exported from.
    async fn bind(
        &self,
        client: &Client,
        thread: &Thread,
        path: Option<&Path>,
    ) -> Result<Option<Session>> {
        let Self::Foreign(tool, transcript) = self else { return Ok(None) };
        let path = path.map(std::path::absolute).transpose()?;
        let binding = resume::binding(*tool, transcript, path.as_deref(), thread.seq);
        if let Err(error) = client.call(ThreadBindParams::new(thread.id, binding)).await {
            output::warn(format_args!("what is added to it will not come to this thread: {error}"));
        }
        Ok(Some(Session {
            tool: *tool,
            id: transcript.id.clone(),
            cwd: (&thread.cwd).into(),
            path,
        }))
    }

    fn file_name(&self) -> String {
        match self {
            Self::Native(pages) => format!("{}.threadle.jsonl", pages.params.thread_id),
            Self::Markdown(transcript) => format!("{}.md", transcript.id),
            Self::Foreign(tool, transcript) => transcript.file_name(*tool),
        }
    }

    async fn write(self, out: impl Write) -> Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Markdown(transcript) => transcript.write_markdown(&mut out)?,
            Self::Foreign(tool, transcript) => transcript.write(tool, &mut out)?,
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
