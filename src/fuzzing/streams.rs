//! Whatever a model streams, the outcome is an error or messages that can be stored, and it does
//! not depend on how the bytes arrive.

use crate::{
    config::ModelApi,
    provider::{Delta, ModelError, Reader, Reply, project},
};

/// Reads `bytes` as a stream of each API, whole and in pieces.
pub fn streams(bytes: &[u8]) {
    for api in [ModelApi::Responses, ModelApi::Chat, ModelApi::Anthropic] {
        // Messages are only counted, since a call that has no id is given a random one.
        let [whole, pieces] = [bytes.len().max(1), bytes.len() % 16 + 1].map(|size| {
            let mut deltas = Vec::new();
            let reply = read(api, bytes.chunks(size), |Delta { channel, item, text }| {
                deltas.push((channel, item, text.to_owned()));
            });
            let outcome = reply.map(|reply| (check(api, &reply), reply.usage));
            (deltas, outcome.map_err(|error| error.to_string()))
        });
        assert_eq!(whole, pieces, "{api}");
    }
}

fn read<'a>(
    api: ModelApi,
    pieces: impl Iterator<Item = &'a [u8]>,
    mut on_delta: impl FnMut(Delta),
) -> Result<Reply, ModelError> {
    let mut reader = Reader::new(api);
    for piece in pieces {
        if let Some(reply) = reader.feed(piece, &mut on_delta)? {
            return Ok(reply);
        }
    }
    reader.finish(&mut on_delta)
}

/// Checks the reply's messages, and counts their items.
fn check(api: ModelApi, reply: &Reply) -> usize {
    let items = reply.messages.iter().map(|message| {
        assert!(!message.as_str().contains(['\n', '\r']), "{message}");
        project(api.format(), message.as_str()).unwrap().len()
    });
    items.sum()
}
