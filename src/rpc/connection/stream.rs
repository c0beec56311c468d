//! A connection over any byte stream, with one message to a line.

use std::{io, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::Connection;
use crate::{
    rpc::{
        dispatch::Dispatcher,
        output::{FAREWELL, REVOKED},
    },
    service::Peer,
    wire::{
        Frame, Line, Lines,
        envelope::{self, Input},
        limits::MAX_MESSAGE_BYTES,
    },
};

/// A client that takes no byte for this long has stalled.
const STALL: Duration = Duration::from_secs(5);
/// The unread notices that are kept for a stalled client.
const MAX_STALLED_BYTES: usize = 32 << 20;
/// How many more stalls an evicted client has in which to wake, and read why it was.
const LINGERING_STALLS: u32 = 12;

const EVICTED: &str = "this client fell too far behind, and was disconnected; connect again, and \
                       catch up with thread/resume and afterSeq";
const STOPPED: &str = "the daemon was stopped; connect again to start a new one";

/// Serves a client until it ends, falls too far behind, or `stop` fires. Every call that was read
/// runs to its end, whichever it is.
pub(in crate::rpc) async fn serve(
    dispatcher: Arc<Dispatcher>,
    (input, output): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
    peer: Arc<Peer>,
    stop: &CancellationToken,
) {
    let mut connection = Connection::new(dispatcher, peer.clone());
    let converse = async {
        tokio::select! {
            () = read_in(&mut connection, input) => {}
            () = peer.closed() => tracing::warn!(peer = %peer.id(), "dropped a client that lagged"),
            () = peer.revoked() => peer.evict(),
            () = stop.cancelled() => {}
        }
        connection.close().await;
    };
    tokio::join!(biased; write_out(&peer, output, stop), converse);
}

async fn read_in(connection: &mut Connection, input: impl AsyncRead + Unpin) {
    let mut lines = Lines::new(input, MAX_MESSAGE_BYTES);
    while let Ok(Some(frame)) = lines.next().await {
        let input = match frame {
            Frame::Whole(line) | Frame::Unterminated(line) => Connection::parse(&line),
            Frame::TooLong(start) => Input::Single(envelope::too_long(&start)),
        };
        connection.receive(input).await;
    }
}

/// Writes until the outbox ends, and then says why it did.
async fn write_out(peer: &Peer, mut output: impl AsyncWrite + Unpin, stop: &CancellationToken) {
    let mut connected = true;
    loop {
        let batch = peer.outbox().next_batch().await;
        if batch.is_empty() {
            break;
        }
        // The requests that a vanished client had sent still run, so their replies are drained.
        connected = connected && write_batch(peer, &mut output, &batch).await.is_ok();
    }
    let reason = match (peer.outbox().is_discarded(), stop.is_cancelled()) {
        (true, _) if peer.grant().is_some_and(|grant| grant.ended.is_cancelled()) => REVOKED,
        (true, _) => EVICTED,
        (false, true) => STOPPED,
        (false, false) => "",
    };
    if connected {
        let farewell = [&[FAREWELL], reason.as_bytes(), b"\n"].concat();
        let _unheard = write(peer, &mut output, &farewell).await;
    }
}

async fn write_batch(
    peer: &Peer,
    output: &mut (impl AsyncWrite + Unpin),
    batch: &[Line],
) -> io::Result<()> {
    match batch {
        [line] => write(peer, output, line.bytes()).await,
        lines => {
            let lines: Vec<&[u8]> = lines.iter().map(|line| &line.bytes()[..]).collect();
            write(peer, output, &lines.concat()).await
        }
    }
}

async fn write(
    peer: &Peer,
    output: &mut (impl AsyncWrite + Unpin),
    mut bytes: &[u8],
) -> io::Result<()> {
    let mut lingered = 0;
    while !bytes.is_empty() {
        match timeout(STALL, output.write(bytes)).await {
            Ok(written) => bytes = &bytes[written?..],
            Err(_) if peer.outbox().backlog() > MAX_STALLED_BYTES => peer.evict(),
            Err(elapsed) if lingered == LINGERING_STALLS => return Err(elapsed.into()),
            Err(_) => lingered += u32::from(peer.outbox().is_discarded()),
        }
    }
    Ok(())
}
