//! The arguments that narrow a command down to a time, a folder, a file or an owner.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::{Context, WrongCall, output};
use crate::{
    client::Client,
    model::{Period, path::normal_path},
    protocol::{CwdFilter, Extensible, ThreadListParams, ThreadListParamsExt},
};

const FOLDERS: &str = "`threadle list --json` shows each thread's `cwd`";

#[derive(Debug, clap::Args)]
pub(super) struct FilterArgs {
    /// Only from this time on: 2026-03-01, 2026-03, "2026-03-01 14:00", yesterday, or 7d for the last 7 days
    #[arg(long, value_name = "WHEN")]
    since: Option<Period>,
    /// Only up to this time. A day or a month counts whole
    #[arg(long, value_name = "WHEN")]
    until: Option<Period>,
    /// Only threads in this folder, or in any below it
    #[arg(long, value_name = "DIR")]
    under: Option<PathBuf>,
    /// Only where this file was changed: its whole path, or an end such as src/main.rs
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    file: Option<String>,
    /// Only threads that were given to this owner
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    owner: Option<String>,
}

/// The filters as the protocol takes them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Filters {
    /// The first Unix second that passes.
    pub since: Option<i64>,
    /// The first Unix second that is too late.
    pub until: Option<i64>,
    pub under: Option<String>,
    pub file: Option<String>,
    pub owner: Option<String>,
}

impl FilterArgs {
    pub fn resolve(self, context: &Context) -> Result<Filters> {
        let (since, until) = (self.since.map(|it| it.start), self.until.map(|it| it.end));
        if let Some((since, until)) = since.zip(until).filter(|(since, until)| since >= until) {
            let (since, until) = (output::date_time(since), output::date_time(until));
            let message = format!("--since ({since}) is not before --until ({until}); swap them");
            return Err(WrongCall(message).into());
        }
        // `./main.rs` is the one that is here, and `main.rs` any of that name.
        let file = self.file.map(|file| match file.split(['/', '\\']).next() {
            Some("." | "..") => absolute(context, Path::new(&file)),
            _ => normal_path(&file),
        });
        let under = self.under.map(|folder| absolute(context, &folder));
        Ok(Filters { since, until, under, file, owner: self.owner })
    }
}

impl Filters {
    /// The threads that last changed in the period, and pass the rest.
    pub fn for_list(&self) -> ThreadListParamsExt {
        ThreadListParamsExt {
            updated_after: self.since.map(|since| since - 1),
            updated_before: self.until,
            under: self.under.clone(),
            file: self.file.clone(),
            owner: self.owner.clone(),
        }
    }

    /// Names the filter that no thread at all passes, if there is one. `cwd` is an exact folder.
    pub async fn mistake(&self, client: &Client, cwd: Option<&str>) -> Result<Option<String>> {
        let exists = async |cwd: Option<&str>, set: &(dyn Fn(&mut ThreadListParamsExt) + Sync)| {
            for archived in [Some(false), Some(true)] {
                let cwd = cwd.map(|cwd| CwdFilter::One(cwd.to_owned()));
                let params =
                    ThreadListParams { cwd, archived, limit: Some(1), ..Default::default() };
                if !client.call(params.extended(set)).await?.base.data.is_empty() {
                    return Ok(true);
                }
            }
            anyhow::Ok(false)
        };
        if !exists(None, &|_| ()).await? {
            return Ok(Some(
                "No threads yet. `threadle import --all` brings in other tools' sessions."
                    .to_owned(),
            ));
        }
        if let Some(cwd) = cwd
            && !exists(Some(cwd), &|_| ()).await?
        {
            let is_above = exists(None, &|ext| ext.under = Some(cwd.to_owned())).await?;
            let next =
                if is_above { "some work below it, which --under takes in" } else { FOLDERS };
            return Ok(Some(format!("No thread works in exactly {cwd}; {next}.")));
        }
        Ok(match self {
            Self { under: Some(under), .. }
                if !exists(None, &|ext| ext.under.clone_from(&self.under)).await? =>
            {
                Some(format!("No thread works in {under} or below it; {FOLDERS}."))
            }
            Self { owner: Some(owner), .. }
                if !exists(None, &|ext| ext.owner.clone_from(&self.owner)).await? =>
            {
                Some(format!("No thread has the owner `{owner}`."))
            }
            Self { file: Some(file), .. }
                if !exists(None, &|ext| ext.file.clone_from(&self.file)).await? =>
            {
                Some(format!(
                    "No thread changed a file whose path is {file}, or ends in it. Give whole names, in their own letter case."
                ))
            }
            _ => None,
        })
    }
}

/// A path as threads hold it. One that no longer exists still names its threads.
pub(super) fn absolute(context: &Context, path: &Path) -> String {
    let text = path.to_string_lossy();
    // A session may have come from Windows.
    if text.as_bytes().get(1) == Some(&b':') {
        return normal_path(&text);
    }
    normal_path(&context.options.cwd.join(path).to_string_lossy())
}
