//! Long output, a screen at a time.

use std::{
    env,
    io::{self, IsTerminal, Write},
    process::{Child, Command, Stdio},
};

use anstream::{AutoStream, ColorChoice};

use super::{Stdout, stdout};
use crate::platform;

/// Standard output. On a terminal, what is longer than the screen goes through `THREADLE_PAGER`,
/// `PAGER` or `less`. Dropping it waits until the reader has left the pager.
pub(in crate::cli) struct Pager(State);

enum State {
    /// What has been written so far, which still fits in so many more lines.
    Waiting(Vec<u8>, usize),
    Direct(Stdout),
    Paging(Child, AutoStream<Box<dyn Write + Send>>),
}

impl Pager {
    pub fn new() -> Self {
        let rows = platform::terminal_rows().unwrap_or(0);
        let is_read_by_person =
            io::stdin().is_terminal() && env::var("TERM").is_ok_and(|it| it != "dumb");
        Self(if is_read_by_person && rows > 0 {
            State::Waiting(Vec::new(), rows.into())
        } else {
            State::Direct(stdout())
        })
    }

    fn go_on_in(&mut self, next: State) -> io::Result<()> {
        match std::mem::replace(&mut self.0, next) {
            State::Waiting(written, _) => self.write_all(&written),
            _ => Ok(()),
        }
    }
}

/// None if no pager is wanted, or it is not installed.
fn start() -> Option<State> {
    let command = env::var("THREADLE_PAGER").or_else(|_| env::var("PAGER"));
    let words = shlex::split(command.as_deref().unwrap_or("less"))?;
    let (program, arguments) = words.split_first()?;
    let options = env::var_os("LESS").unwrap_or_else(|| "FRX".into());
    let mut pager = Command::new(program)
        .args(arguments)
        .env("LESS", options)
        .stdin(Stdio::piped())
        .spawn()
        .ok()?;
    let has_colour =
        AutoStream::choice(&io::stdout()) != ColorChoice::Never && program.ends_with("less");
    let colour = if has_colour { ColorChoice::AlwaysAnsi } else { ColorChoice::Never };
    let input: Box<dyn Write + Send> = Box::new(pager.stdin.take()?);
    Some(State::Paging(pager, AutoStream::new(input, colour)))
}

impl Write for Pager {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            State::Direct(out) => return out.write(bytes),
            State::Paging(_, input) => return input.write(bytes),
            State::Waiting(written, room) => {
                written.extend_from_slice(bytes);
                *room = room.saturating_sub(memchr::memchr_iter(b'\n', bytes).count());
                if *room == 0 {
                    self.go_on_in(start().unwrap_or_else(|| State::Direct(stdout())))?;
                }
            }
        }
        Ok(bytes.len())
    }

    /// Output that has not filled the screen by now is not paged.
    fn flush(&mut self) -> io::Result<()> {
        match &mut self.0 {
            State::Waiting(..) => {
                self.go_on_in(State::Direct(stdout())).and_then(|()| self.flush())
            }
            State::Direct(out) => out.flush(),
            State::Paging(_, input) => input.flush(),
        }
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        // The reader may have left, and there is then nobody to tell.
        let _ = self.flush();
        if let State::Paging(mut pager, input) =
            std::mem::replace(&mut self.0, State::Direct(stdout()))
        {
            drop(input);
            let _ = pager.wait();
        }
    }
}
