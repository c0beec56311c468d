use std::sync::Arc;

use futures_util::FutureExt;

use super::{outbox::*, *};
use crate::{config::ClientConfig, wire::Line};

fn peer(identity: Identity) -> Arc<Peer> {
    let peer = Peer::new(ClientConfig::default(), None);
    assert!(peer.identify(identity));
    peer
}

/// The method, or else the text, of each message that is ready to be written.
fn ready(peer: &Peer) -> Vec<String> {
    let batch = peer.outbox().next_batch().now_or_never().unwrap_or_default();
    let name = |line: &Line| {
        let message: serde_json::Value = serde_json::from_slice(line.bytes()).unwrap();
        message.get("method").unwrap_or(&message).as_str().unwrap().to_owned()
    };
    batch.iter().map(name).collect()
}

#[test]
fn what_is_sent_after_a_reservation_follows_the_reply() {
    let peer = peer(Identity::default());
    let caller = Caller::new(peer.clone(), true, ());
    peer.send(&Notice::named("before", &()));
    caller.reply_next();
    peer.send(&Notice::named("after", &()));
    assert_eq!(ready(&peer), ["before"]);
    assert!(ready(&peer).is_empty());
    caller.reply(Line::of(&"reply"));
    assert_eq!(ready(&peer), ["reply", "after"]);
}

#[test]
fn opting_out_silences_notifications_but_not_requests() {
    let peer = peer(Identity { opted_out: ["a".into()].into_iter().collect(), ..<_>::default() });
    peer.send(&Notice::named("a", &()));
    peer.send(&Notice::named("b", &()).extended());
    peer.send(&Notice::named("c", &()));
    peer.send(&Notice::request(0, "a", &()));
    assert_eq!(ready(&peer), ["c", "a"]);
}

#[test]
fn a_backlog_past_the_limit_closes_the_peer_and_frees_its_memory() {
    let peer = peer(Identity::default());
    let megabyte = Notice::named("big", &"x".repeat(1 << 20));
    for _ in 0..MAX_BACKLOG_BYTES >> 20 {
        peer.send(&megabyte);
    }
    assert!(!peer.is_closed());
    peer.send(&megabyte);
    assert!(peer.is_closed());
    assert_eq!(peer.outbox().backlog(), 0);
}

#[test]
fn the_echo_of_a_peers_own_request_is_no_backlog_and_excuses_nothing_later() {
    let peer = peer(Identity::default());
    let item = Notice::named("item", &"x".repeat(1000));
    peer.send(&item);
    peer.send(&item);
    peer.outbox().excuse_echo_of(1 << 20);
    assert_eq!(peer.outbox().backlog(), 0);
    peer.send(&item);
    assert_eq!(peer.outbox().backlog(), item.line().bytes().len());
}

#[test]
fn a_line_holds_no_line_break_of_any_kind() {
    let line = Line::new("[\r\n\"a\u{2028}b\u{2029}\u{2026}\"]");
    assert_eq!(line.bytes(), "[  \"a\\u2028b\\u2029\u{2026}\"]\n");
}
