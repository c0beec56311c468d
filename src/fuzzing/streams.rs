//! Whatever a model streams, the outcome is an error or messages that can be stored, and it does
//! not depend on how the bytes arrive.

use crate::{
    config::ModelApi,
    provider::{Delta, Reply, project, read_in_pieces},
};

/// Reads `bytes` as a stream of each API, whole and in pieces.
pub fn streams(bytes: &[u8]) {
    for api in [ModelApi::Responses, ModelApi::Chat, ModelApi::Anthropic] {
        // Messages are only counted, since a call that has no id is given a random one.
        let [whole, pieces] = [bytes.len().max(1), bytes.len() % 16 + 1].map(|size| {
            let mut deltas = Vec::new();
            let reply = read_in_pieces(api, bytes, size, |Delta { channel, item, text }| {
                deltas.push((channel, item, text.to_owned()));
            });
            let outcome = reply.map(|reply| (check(api, &reply), reply.usage));
            (deltas, outcome.map_err(|error| error.to_string()))
        });
        assert_eq!(whole, pieces, "{api}");
    }
}

/// Checks the reply's messages, and counts their items.
fn check(api: ModelApi, reply: &Reply) -> usize {
    let items = reply.messages.iter().map(|message| {
        assert!(!message.as_str().contains(['\n', '\r']), "{message}");
        project(api.format(), message.as_str()).unwrap().len()
    });
    items.sum()
}
