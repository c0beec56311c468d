//! Writes a peer's outbox to its socket.

use std::{io, time::Duration};

use tokio::{io::AsyncWriteExt, net::unix::OwnedWriteHalf, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    rpc::lines::FAREWELL,
    service::{Line, Peer},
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

/// Writes until the outbox ends, and then says why it did.
pub(super) async fn write_out(peer: &Peer, mut socket: OwnedWriteHalf, stop: &CancellationToken) {
    let mut connected = true;
    loop {
        let batch = peer.outbox().next_batch().await;
        if batch.is_empty() {
            break;
        }
        // The requests that a vanished client had sent still run, so their replies are drained.
        connected = connected && write_batch(peer, &mut socket, &batch).await.is_ok();
    }
    let reason = match (peer.outbox().is_discarded(), stop.is_cancelled()) {
        (true, _) => EVICTED,
        (false, true) => STOPPED,
        (false, false) => "",
    };
    if connected {
        let farewell = [&[FAREWELL], reason.as_bytes(), b"\n"].concat();
        let _unheard = write(peer, &mut socket, &farewell).await;
    }
}

async fn write_batch(peer: &Peer, socket: &mut OwnedWriteHalf, batch: &[Line]) -> io::Result<()> {
    match batch {
        [line] => write(peer, socket, line.bytes()).await,
        lines => {
            let lines: Vec<&[u8]> = lines.iter().map(|line| &line.bytes()[..]).collect();
            write(peer, socket, &lines.concat()).await
        }
    }
}

async fn write(peer: &Peer, socket: &mut OwnedWriteHalf, mut bytes: &[u8]) -> io::Result<()> {
    let mut lingered = 0;
    while !bytes.is_empty() {
        match timeout(STALL, socket.write(bytes)).await {
            Ok(written) => bytes = &bytes[written?..],
            Err(_) if peer.outbox().backlog() > MAX_STALLED_BYTES => peer.evict(),
            Err(elapsed) if lingered == LINGERING_STALLS => return Err(elapsed.into()),
            Err(_) => lingered += u32::from(peer.outbox().is_discarded()),
        }
    }
    Ok(())
}
