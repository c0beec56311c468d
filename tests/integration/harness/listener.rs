//! A process that serves websockets.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{SocketAddr, TcpStream},
    process::{Child, ChildStderr, Command, Stdio},
};

use tokio_tungstenite::tungstenite::{
    self, HandshakeError, client::IntoClientRequest, http::HeaderName, protocol::WebSocketConfig,
};

use super::{Connection, PATIENCE};

/// `threadle app-server --listen`, which ends with this value.
pub struct Listener {
    /// Where it says that it listens.
    pub url: String,
    process: Child,
    stderr: BufReader<ChildStderr>,
}

impl Listener {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(process.stderr.take().unwrap());
        let mut listener = Self { url: String::new(), process, stderr };
        let mut said = String::new();
        while !said.contains("listening on ") {
            assert_ne!(listener.stderr.read_line(&mut said).unwrap(), 0, "not listening: {said}");
        }
        listener.url = said.split_whitespace().last().unwrap().to_owned();
        listener
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Its port, on loopback.
    pub fn address(&self) -> SocketAddr {
        ([127, 0, 0, 1], self.url.rsplit(':').next().unwrap().parse().unwrap()).into()
    }

    /// A connection, initialized with `extendedItems`.
    pub fn connect(&self) -> Connection {
        self.open(&[]).expect("the listener admits its own user").initialized()
    }

    /// An initialized connection that presents a token.
    pub fn connect_with(&self, token: &str) -> Connection {
        self.open_with(token).expect("the listener admits the token").initialized()
    }

    pub fn open_with(&self, token: &str) -> Result<Connection, u16> {
        self.open(&[("authorization", &format!("Bearer {token}"))])
    }

    /// A plain HTTP request, such as `GET /metrics`. Gives the status and the whole response.
    pub fn http(&self, request: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let host = headers.iter().all(|(name, _)| *name != "host").then_some(("host", "127.0.0.1"));
        let headers: String = headers
            .iter()
            .chain(&host)
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let length = body.len();
        write!(stream, "{request} HTTP/1.1\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n{body}").unwrap();
        let response = io::read_to_string(stream).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    /// Ends the process, and gives what it has logged.
    pub fn log(mut self) -> String {
        self.process.kill().unwrap();
        io::read_to_string(&mut self.stderr).unwrap()
    }

    /// A connection that has not been initialized, or the HTTP status of the refusal.
    pub fn open(&self, headers: &[(&str, &str)]) -> Result<Connection, u16> {
        let mut request = format!("ws://{}", self.address()).into_client_request().unwrap();
        for (name, value) in headers {
            let name: HeaderName = name.parse().unwrap();
            request.headers_mut().insert(name, value.parse().unwrap());
        }
        let stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        match tungstenite::client::client_with_config(request, stream, Some(config)) {
            Ok((socket, _)) => Ok(Connection::websocket(socket)),
            Err(HandshakeError::Failure(tungstenite::Error::Http(refusal))) => {
                Err(refusal.status().as_u16())
            }
            Err(error) => panic!("no websocket: {error}"),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
