//! Printing. Write with `writeln!(out, ..)?`: a closed pipe then ends the command quietly.

mod json;
mod labels;
mod pager;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::{
    fmt::{self, Display},
    io::{self, Write},
};

use anstyle::{AnsiColor, Style};

pub(super) use self::{json::json, labels::*, pager::Pager, table::Table, text::*};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

/// Standard output for people. It drops colour under `NO_COLOR`, and in a pipe.
pub(super) type Stdout = anstream::AutoStream<io::Stdout>;

pub(super) fn stdout() -> Stdout {
    anstream::stdout()
}

/// `text` in a style.
pub(super) fn paint(style: Style, text: impl Display) -> impl Display {
    struct Painted<T>(Style, T);

    impl<T: Display> Display for Painted<T> {
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
            write!(f, "{}", self.0)?;
            self.1.fmt(f)?;
            write!(f, "{:#}", self.0)
        }
    }

    Painted(style, text)
}

/// Tells the user something on standard error, which keeps it out of the command's output.
pub(super) fn note(message: impl Display) {
    tell("", message);
}

pub(super) fn warn(message: impl Display) {
    tell(paint(YELLOW.bold(), "warning: "), message);
}

pub(super) fn error(message: impl Display) {
    tell(paint(RED.bold(), "error: "), message);
}

/// Asks on standard error, and reads the answer from standard input. The default is no.
pub(super) fn confirm(question: impl Display) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}

fn tell(label: impl Display, message: impl Display) {
    // One write, so that the lines of commands which share a terminal do not mingle.
    let line = format!("{label}{}\n", safe(&message.to_string()));
    // With standard error gone, there is nowhere left to say so.
    let _ = anstream::stderr().write_all(line.as_bytes());
}
