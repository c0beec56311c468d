//! The stdio transport: bytes in, bytes out, and nothing parsed.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::Shutdown,
    thread,
};

use tokio::sync::oneshot;

use super::{
    ServerError,
    output::{FAREWELL, ending},
};
use crate::platform::{BlockingStream, LocalStream};

const BUFFER_BYTES: usize = 64 << 10;

/// Joins `input` and `output` to a server, until it has answered all of `input`.
///
/// Each direction has a plain thread, as a blocking read is the shortest way from a pipe to a
/// socket. A read of a terminal or a pipe cannot be cancelled, so the process's exit ends them.
pub(crate) async fn relay(
    server: LocalStream,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<(), ServerError> {
    let (done, ended) = oneshot::channel();
    let start = || {
        let server = server.into_std()?;
        server.set_nonblocking(false)?;
        let requests = server.try_clone()?;
        thread::Builder::new().spawn(move || send(input, &requests))?;
        thread::Builder::new().spawn(move || done.send(deliver(&server, output)))
    };
    start().map_err(ServerError::io("relay standard input and output"))?;
    ended.await.unwrap_or_else(|_| ending(None))
}

fn send(input: impl Read, mut server: &BlockingStream) {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    // A failure on the server's side is reported by the thread that reads from it.
    while let Some(bytes) = next_bytes(&mut input) {
        let length = bytes.len();
        if server.write_all(bytes).is_err() {
            break;
        }
        input.consume(length);
    }
    let _ = server.shutdown(Shutdown::Write);
}

fn deliver(server: &BlockingStream, mut output: impl Write) -> Result<(), ServerError> {
    let mut server = BufReader::with_capacity(BUFFER_BYTES, server);
    while let Some(bytes) = next_bytes(&mut server) {
        let farewell = memchr::memchr(FAREWELL, bytes);
        let length = farewell.unwrap_or(bytes.len());
        match output.write_all(&bytes[..length]) {
            Ok(()) => server.consume(length),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            Err(error) => return Err(ServerError::io("write to standard output")(error)),
        }
        if farewell.is_some() {
            let mut line = Vec::new();
            return ending(server.read_until(b'\n', &mut line).ok().and_then(|_| line.get(1..)));
        }
    }
    ending(None)
}

/// What has arrived, or none once the input has ended or failed.
fn next_bytes<R: Read>(input: &mut BufReader<R>) -> Option<&[u8]> {
    while input.fill_buf().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
    Some(input.buffer()).filter(|bytes| !bytes.is_empty())
}
