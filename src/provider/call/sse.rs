//! Server-sent events, from bytes that arrive in any pieces.

/// One event of a stream.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Event {
    pub name: String,
    pub data: String,
}

#[derive(Default)]
pub(super) struct Parser {
    line: Vec<u8>,
    event: Event,
    /// A line feed that comes next is the second half of a line's end.
    after_return: bool,
}

impl Parser {
    /// The events that `bytes` completes.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let second_half = self.after_return && end == 0 && bytes[end] == b'\n';
            self.after_return = bytes[end] == b'\r';
            if !second_half {
                self.line.extend_from_slice(&bytes[..end]);
                events.extend(self.end_line());
            }
            bytes = &bytes[end + 1..];
        }
        self.after_return &= bytes.is_empty();
        self.line.extend_from_slice(bytes);
        events
    }

    /// The last event, from a server that closes without a blank line after it.
    pub fn finish(mut self) -> Option<Event> {
        self.end_line().or_else(|| self.end_line())
    }

    fn end_line(&mut self) -> Option<Event> {
        if self.line.is_empty() {
            let mut event = std::mem::take(&mut self.event);
            return event.data.pop().map(|_| event);
        }
        let line = String::from_utf8_lossy(&self.line);
        let (field, value) = line.split_once(':').unwrap_or((&line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field.trim_start_matches('\u{feff}') {
            "event" => value.clone_into(&mut self.event.name),
            "data" => self.event.data.extend([value, "\n"]),
            _ => {}
        }
        self.line.clear();
        None
    }
}
