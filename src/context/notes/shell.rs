//! Splits a shell script into its simple commands, far enough to tell what ran and what it wrote.

use std::mem::take;

use crate::context::paths::file_name;

/// Substitutions that nest deeper than this end the reading.
const DEEPEST: usize = 16;
/// Words that only say how the next word is run.
const WRAPPERS: [&str; 19] = [
    "env", "time", "sudo", "nice", "command", "exec", "timeout", "gtimeout", "nohup", "npx",
    "bunx", "uvx", "if", "then", "else", "do", "while", "{", "!",
];

/// A program with its arguments.
#[derive(Debug, Default)]
pub(super) struct Command<'a> {
    /// As it was written, up to its first redirection.
    pub text: &'a str,
    /// Without their quotes. A substitution is a bare `$`.
    pub words: Vec<String>,
    /// The files that its output is redirected to.
    pub writes: Vec<String>,
    pub then: Link,
}

/// What joins a command to the next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Link {
    #[default]
    Then,
    And,
    Or,
    Pipe,
    Background,
}

impl Command<'_> {
    /// The program's name and its arguments, past variables and wrappers such as `timeout 60`.
    pub fn program(&self) -> (&str, &[String]) {
        let mut words = self.words.as_slice();
        loop {
            words = match words {
                [tool, verb, rest @ ..] if is_launcher(file_name(tool), verb) => rest,
                [word, rest @ ..] if is_prefix(word) => rest,
                [program, arguments @ ..] => return (file_name(program), arguments),
                [] => return ("", words),
            };
        }
    }
}

fn is_launcher(tool: &str, verb: &str) -> bool {
    matches!(
        (tool, verb),
        ("uv" | "poetry" | "pipenv" | "pdm", "run") | ("bundle" | "pnpm" | "npm" | "mise", "exec")
    ) || (tool.starts_with("python") && verb == "-m")
}

fn is_prefix(word: &str) -> bool {
    WRAPPERS.contains(&word)
        || word.contains('=')
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

/// The script inside `bash -lc '...'`, if that is all of `line`.
pub(super) fn inner_script(line: &str) -> Option<String> {
    line.split(' ').next().filter(|shell| shell.ends_with("sh"))?;
    match parse(line).as_mut_slice() {
        [Command { words, .. }] if words.len() == 3 && ["-c", "-lc"].contains(&&*words[1]) => {
            words.pop()
        }
        _ => None,
    }
}

pub(super) fn parse(script: &str) -> Vec<Command<'_>> {
    Reader { script, rest: script, documents: Vec::new() }.commands(0)
}

struct Reader<'a> {
    script: &'a str,
    rest: &'a str,
    /// The words that end the here-documents which begin on the next line.
    documents: Vec<String>,
}

impl<'a> Reader<'a> {
    fn at(&self) -> usize {
        self.script.len() - self.rest.len()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let c = chars.next();
        self.rest = chars.as_str();
        c
    }

    /// Takes the text up to `end`, and skips that too.
    fn until(&mut self, end: char) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        taken
    }

    /// Reads to the end, or inside a substitution to its closing bracket.
    fn commands(&mut self, depth: usize) -> Vec<Command<'a>> {
        let (mut commands, mut command) = (Vec::new(), Command::default());
        let (mut start, mut brackets, mut is_redirected) = (0, 0_usize, false);
        while depth < DEEPEST && !self.rest.is_empty() {
            if let Some(then) = self.link() {
                if !command.words.is_empty() {
                    commands.push(Command { then, ..take(&mut command) });
                }
                is_redirected = false;
            } else if self.eat(" ") || self.eat("\t") || self.eat("\\\n") {
            } else if self.rest.starts_with('#') {
                self.rest = self.rest.trim_start_matches(|c| c != '\n');
            } else if self.eat("(") {
                brackets += 1;
            } else if self.eat(")") {
                if brackets == 0 && depth > 0 {
                    break;
                }
                brackets = brackets.saturating_sub(1);
            } else if self.redirection(&mut command, depth) {
                is_redirected = true;
            } else {
                if command.words.is_empty() {
                    start = self.at();
                }
                command.words.push(self.word(depth));
                if !is_redirected {
                    command.text = &self.script[start..self.at()];
                }
            }
        }
        commands.extend((!command.words.is_empty()).then_some(command));
        commands
    }

    fn link(&mut self) -> Option<Link> {
        const LINKS: [(&str, Link); 6] = [
            ("&&", Link::And),
            ("||", Link::Or),
            ("|&", Link::Pipe),
            ("|", Link::Pipe),
            (";", Link::Then),
            ("&", Link::Background),
        ];
        if self.eat("\n") {
            for end in take(&mut self.documents) {
                while !self.rest.is_empty() && self.until('\n').trim() != end {}
            }
            return Some(Link::Then);
        }
        if self.rest.starts_with("&>") {
            return None;
        }
        LINKS.into_iter().find(|(token, _)| self.eat(token)).map(|(_, link)| link)
    }

    fn redirection(&mut self, command: &mut Command, depth: usize) -> bool {
        let rest = self.rest.strip_prefix(['0', '1', '2', '&']).unwrap_or(self.rest);
        let operators = ["<<<", "<<-", "<<", "<&", "<", ">>", ">&", ">|", ">"];
        let Some(operator) = operators.into_iter().find(|it| rest.starts_with(it)) else {
            return false;
        };
        self.rest = rest[operator.len()..].trim_start_matches(' ');
        let target = self.word(depth);
        match operator {
            "<<" | "<<-" => self.documents.push(target),
            ">" | ">>" | ">|" => command.writes.push(target),
            _ => {}
        }
        true
    }

    fn word(&mut self, depth: usize) -> String {
        let (mut word, mut is_quoted) = (String::new(), false);
        while is_quoted
            || !self.rest.starts_with([' ', '\t', '\n', ';', '&', '|', '<', '>', '(', ')'])
        {
            let Some(c) = self.next() else { break };
            match c {
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => word += self.until('\''),
                '\\' if is_quoted && !self.rest.starts_with(['"', '\\', '$', '`']) => word.push(c),
                '\\' => word.extend(self.next().filter(|&c| c != '\n')),
                '`' => {
                    self.until('`');
                    word.push('$');
                }
                '$' if self.eat("(") => {
                    self.commands(depth + 1);
                    word.push('$');
                }
                _ => word.push(c),
            }
        }
        word
    }
}
