//! The hits of a search, for people.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use super::Found;
use crate::{
    cli::output::{self, BOLD, CYAN, DIM, GREEN, YELLOW, paint},
    model::{Thread, ThreadId},
    protocol::{ItemSearchHit, ItemSearchHitExt},
};

/// How many threads are shown that match by what they are called.
const NAMED: usize = 5;

pub(super) fn all(
    out: &mut impl Write,
    found: &Found,
    threads: &HashMap<ThreadId, Thread>,
) -> io::Result<()> {
    let named = &found.ext.thread_ids;
    if !named.is_empty() {
        writeln!(out, "{}", paint(DIM, "Threads that match by title, folder, tool or id:"))?;
        for thread in named.iter().take(NAMED).map(|id| &threads[id]) {
            heading(out, thread, thread.updated_at)?;
        }
        if named.len() > NAMED {
            writeln!(
                out,
                "{}",
                paint(DIM, "… and more; `threadle list` takes a text, --under and --harness")
            )?;
        }
        writeln!(out)?;
    }
    for (found, more) in found.base.data.iter().zip(&found.ext.data) {
        heading(out, &threads[&found.thread_id], more.created_at)?;
        hit(out, found, more)?;
    }
    Ok(())
}

fn heading(out: &mut impl Write, thread: &Thread, time: i64) -> io::Result<()> {
    writeln!(
        out,
        "{}  {}  {}  {}",
        paint(CYAN, output::short_id(thread.id)),
        paint(GREEN, output::date_time(time)),
        paint(DIM, output::project(thread, 24)),
        paint(BOLD, output::title(thread, 56)),
    )
}

fn hit(out: &mut impl Write, hit: &ItemSearchHit, more: &ItemSearchHitExt) -> io::Result<()> {
    if let Some(prompt) = &more.prompt {
        if let Some(said) = &prompt.in_reply_to {
            writeln!(out, "  {} {}", paint(DIM, "agent:"), output::one_line(said, 200))?;
        }
        writeln!(out, "  {} {}", paint(CYAN, "user:"), output::one_line(&prompt.text, 200))?;
    }
    for file in &more.files {
        writeln!(out, "  {} {}", paint(DIM, "changed:"), output::one_line(file, 200))?;
    }
    let characters: Vec<_> = hit.snippet.chars().collect();
    let part = |start: usize, end: usize| {
        output::safe(&characters.get(start..end).unwrap_or_default().iter().collect::<String>())
            .into_owned()
    };
    let mut shown = 0;
    write!(out, "  ")?;
    for span in &more.highlights {
        write!(
            out,
            "{}{}",
            part(shown, span.start),
            paint(YELLOW.bold(), part(span.start, span.end))
        )?;
        shown = span.end;
    }
    writeln!(out, "{}", part(shown, characters.len()))?;
    let state = if hit.in_context { "" } else { ", not in context" };
    let about = format!("{}{state} · {}", output::one_line(&hit.r#type, 40), opening_command(hit));
    writeln!(out, "  {}\n", paint(DIM, about))
}

/// An id is whatever a client chose, so it is quoted for the shell.
fn opening_command(hit: &ItemSearchHit) -> String {
    let quoted =
        |id: &str| shlex::try_quote(&output::safe(id)).map(String::from).unwrap_or_default();
    // Only a short id is likely to be in several turns.
    let is_short = hit.item_id.as_str().len() < 16;
    let turn =
        if is_short { format!(" --turn {}", quoted(hit.turn_id.as_str())) } else { String::new() };
    format!(
        "threadle show {} --around {}{turn}",
        output::short_id(hit.thread_id),
        quoted(hit.item_id.as_str())
    )
}
