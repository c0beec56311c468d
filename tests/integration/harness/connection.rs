//! One client's side of a conversation.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{
    self, Message, WebSocket,
    protocol::frame::{
        FrameHeader,
        coding::{Data, OpCode},
    },
};

use super::{Conformance, PATIENCE, Ran, eventually, text};

enum Wire {
    Stdio {
        process: Child,
        lines: Receiver<String>,
    },
    /// Read only when the test asks, so a test can stall it by not asking.
    WebSocket(Box<WebSocket<TcpStream>>),
}

/// A blocking connection. Messages that a call passes over are kept for later.
pub struct Connection {
    wire: Wire,
    last_id: u64,
    unread: VecDeque<Value>,
    conformance: Conformance,
    /// The code that the server closed a websocket with, once that has been read.
    pub close_code: Option<u16>,
}

impl Connection {
    /// Starts `process`, a command that serves on stdio.
    pub fn stdio(process: &mut Command) -> Self {
        let (sender, lines) = mpsc::channel();
        Self::through(process, lines, move |line| sender.send(line).is_ok())
    }

    /// The same, but read only when the test asks, as a websocket is.
    pub fn stdio_on_demand(process: &mut Command) -> Self {
        let (sender, lines) = mpsc::sync_channel(0);
        Self::through(process, lines, move |line| sender.send(line).is_ok())
    }

    fn through(
        process: &mut Command,
        lines: Receiver<String>,
        pass_on: impl FnMut(String) -> bool + Send + 'static,
    ) -> Self {
        let process = process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = process.spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        thread::spawn(move || stdout.lines().map_while(Result::ok).all(pass_on));
        Self::over(Wire::Stdio { process, lines })
    }

    pub fn websocket(socket: WebSocket<TcpStream>) -> Self {
        Self::over(Wire::WebSocket(Box::new(socket)))
    }

    fn over(wire: Wire) -> Self {
        let (unread, conformance) = Default::default();
        Self { wire, last_id: 0, unread, conformance, close_code: None }
    }

    #[track_caller]
    pub fn initialized(self) -> Self {
        self.initialized_with(json!({"extendedItems": true}))
    }

    #[track_caller]
    pub fn initialized_with(mut self, capabilities: Value) -> Self {
        let client = json!({"name": "test", "version": "1"});
        self.call("initialize", json!({"clientInfo": client, "capabilities": capabilities}));
        self.notify("initialized", json!({}));
        self
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        let mut reply = self.reply(id);
        assert!(reply.get("result").is_some(), "{method} failed: {}", reply["error"]);
        reply["result"].take()
    }

    /// The error of a request that must fail.
    #[track_caller]
    pub fn call_err(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        let mut reply = self.reply(id);
        assert!(reply.get("error").is_some(), "{method} succeeded: {}", reply["result"]);
        reply["error"].take()
    }

    /// The whole reply to a request on stdio, or none if the connection ends first.
    #[track_caller]
    pub fn try_call(&mut self, method: &str, params: Value) -> Option<Value> {
        self.last_id += 1;
        let request = json!({"id": self.last_id, "method": method, "params": params});
        self.conformance.sent(&request);
        self.process().stdin.as_mut()?.write_all(format!("{request}\n").as_bytes()).ok()?;
        loop {
            let line = self.receive_raw()?;
            let message = self.parse(&line);
            if message["id"] == self.last_id && message.get("method").is_none() {
                return Some(message);
            }
            self.unread.push_back(message);
        }
    }

    /// Starts a thread with the defaults, and gives its id.
    #[track_caller]
    pub fn start_thread(&mut self) -> String {
        text(&self.call("thread/start", json!({}))["thread"]["id"])
    }

    /// Sends a request without waiting, and gives its id.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// The whole reply to a request.
    #[track_caller]
    pub fn reply(&mut self, id: u64) -> Value {
        self.take(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"method": method, "params": params}));
    }

    /// The params of the next notification of this name.
    #[track_caller]
    pub fn wait_for(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method)["params"].take()
    }

    /// The id and params of the next server request of this name.
    #[track_caller]
    pub fn asked(&mut self, method: &str) -> (Value, Value) {
        let mut request = self.take(|message| message["method"] == method);
        (request["id"].take(), request["params"].take())
    }

    pub fn answer(&mut self, id: &Value, result: Value) {
        self.send(&json!({"id": id, "result": result}));
    }

    /// Every unread message that the server had sent by now.
    #[track_caller]
    pub fn drain(&mut self) -> Vec<Value> {
        self.call("thread/loaded/list", json!({}));
        self.unread.drain(..).collect()
    }

    /// The first unread message that `wanted` accepts.
    #[track_caller]
    pub fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(at) = self.unread.iter().position(&wanted) {
            return self.unread.remove(at).unwrap();
        }
        loop {
            let Some(line) = self.receive_raw() else { panic!("the connection ended") };
            let message = self.parse(&line);
            if wanted(&message) {
                return message;
            }
            self.unread.push_back(message);
        }
    }

    /// The next unread message.
    #[track_caller]
    pub fn receive(&mut self) -> Value {
        self.take(|_| true)
    }

    #[track_caller]
    fn parse(&mut self, line: &str) -> Value {
        let message =
            serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line:.200}"));
        self.conformance.received(&message);
        message
    }

    /// The next line or frame off the wire, or none once the connection has ended.
    #[track_caller]
    pub fn receive_raw(&mut self) -> Option<String> {
        let received = match &mut self.wire {
            Wire::Stdio { lines, .. } => match lines.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => None,
                line => Some(line.ok()),
            },
            Wire::WebSocket(socket) => loop {
                match socket.read() {
                    Ok(Message::Text(text)) => break Some(Some(text.to_string())),
                    Ok(Message::Close(frame)) => {
                        self.close_code = frame.map(|frame| frame.code.into());
                    }
                    Ok(_) => {}
                    Err(tungstenite::Error::Io(error))
                        if error.kind() == io::ErrorKind::WouldBlock =>
                    {
                        break None;
                    }
                    Err(_) => break Some(None),
                }
            },
        };
        let passed: Vec<_> =
            self.unread.iter().rev().take(20).map(|message| &message["method"]).collect();
        let Some(line) = received else { panic!("nothing came; the latest unread: {passed:?}") };
        line
    }

    pub fn send(&mut self, message: &Value) {
        self.conformance.sent(message);
        self.send_raw(format!("{message}\n").as_bytes());
    }

    /// Sends bytes as they are on stdio, or as one text frame.
    pub fn send_raw(&mut self, bytes: &[u8]) {
        self.try_send_raw(bytes).unwrap();
    }

    /// The same, where the server may be gone.
    pub fn try_send_raw(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.wire {
            Wire::Stdio { process, .. } => process.stdin.as_mut().unwrap().write_all(bytes),
            Wire::WebSocket(_) => self.send_fragment(bytes, true, true),
        }
    }

    /// Sends a part of a text message on a websocket, without checking that it is text.
    pub fn send_fragment(&mut self, bytes: &[u8], first: bool, last: bool) -> io::Result<()> {
        let Wire::WebSocket(socket) = &mut self.wire else { panic!("stdio has no frames") };
        let opcode = OpCode::Data(if first { Data::Text } else { Data::Continue });
        // Zeros leave the bytes as they are, and an unoptimised build masks slowly.
        let header = FrameHeader { is_final: last, opcode, mask: Some([0; 4]), ..<_>::default() };
        socket.flush().map_err(io::Error::other)?;
        let mut start = Vec::new();
        header.format(bytes.len() as u64, &mut start).unwrap();
        socket.get_mut().write_all(&start)?;
        socket.get_mut().write_all(bytes)
    }

    /// Closes a client process's standard input, and waits for it to exit. Its output can still be read.
    pub fn close(&mut self) -> Ran {
        self.process().stdin = None;
        self.exited()
    }

    /// Waits for a client process to exit by itself.
    pub fn exited(&mut self) -> Ran {
        let mut stderr = self.process().stderr.take().unwrap();
        finish(self.process(), &mut stderr)
    }

    /// The process at the other end of stdio.
    pub fn process(&mut self) -> &mut Child {
        match &mut self.wire {
            Wire::Stdio { process, .. } => process,
            Wire::WebSocket(_) => panic!("a websocket has no process of its own"),
        }
    }
}

/// Dropping a connection cuts it off, as a crash of its client would.
impl Drop for Connection {
    fn drop(&mut self) {
        if let Wire::Stdio { process, .. } = &mut self.wire {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

pub(super) fn finish(process: &mut Child, stderr: &mut impl Read) -> Ran {
    eventually("the process exits", || process.try_wait().unwrap().is_some());
    let code = process.wait().unwrap().code().expect("the process ends without a signal");
    Ran { code, stdout: String::new(), stderr: io::read_to_string(stderr).unwrap() }
}
