//! An entry's content: the only part of history that holds text, and that redaction rewrites.

use std::cell::RefCell;

use bytes::Bytes;
use zstd::bulk::{Compressor, Decompressor};

use super::{Result, StoreError};
use crate::model::Json;

const PLAIN: u8 = 0;
const ZSTD: u8 = 1;
/// Compressing is the largest part of an append, and items are too short to gain much from more.
const LEVEL: i32 = 1;
/// Below this, a zstd frame's header outweighs what it saves.
const WORTH_COMPRESSING: usize = 128;

thread_local! {
    // Setting a context up costs more than compressing a typical item.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(LEVEL).ok());
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// JSON behind a one-byte codec tag, or nothing. It is unpacked only when asked for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Body(pub Bytes);

impl Body {
    pub fn pack(json: &Json) -> Self {
        let plain = json.as_str().as_bytes();
        let compressed = (plain.len() >= WORTH_COMPRESSING)
            .then(|| COMPRESSOR.with_borrow_mut(|zstd| zstd.as_mut()?.compress(plain).ok()))
            .flatten()
            .filter(|compressed| compressed.len() < plain.len());
        Self(match compressed {
            Some(compressed) => [&[ZSTD][..], &compressed].concat().into(),
            None => [&[PLAIN][..], plain].concat().into(),
        })
    }

    /// The JSON's text, which is `null` for an empty body.
    pub fn text(&self) -> Result<String> {
        let bytes = match self.0.split_first() {
            None => b"null".to_vec(),
            Some((&PLAIN, plain)) => plain.to_vec(),
            Some((&ZSTD, frame)) => decompress(frame)?,
            Some((codec, _)) => return Err(StoreError::damaged(format!("unknown codec {codec}"))),
        };
        String::from_utf8(bytes).map_err(StoreError::damaged)
    }

    pub fn unpack(&self) -> Result<Json> {
        self.text()?.try_into().map_err(StoreError::damaged)
    }

    /// The JSON, read as a `T`.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        self.unpack()?.parse().map_err(StoreError::damaged)
    }
}

fn decompress(frame: &[u8]) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(frame)
        .ok()
        .flatten()
        .and_then(|size| u32::try_from(size).ok())
        .ok_or_else(|| StoreError::damaged("a compressed body has no valid size"))?;
    DECOMPRESSOR
        .with_borrow_mut(|zstd| zstd.decompress(frame, size as usize))
        .map_err(StoreError::damaged)
}
