//! Images and other files, which are logged once and then named by their ids.

use indexmap::IndexMap;

use super::records::{Attachment, Data};
use crate::harness::reading::{Source, data_url};

#[derive(Default)]
pub(super) struct Assets(IndexMap<String, Asset>);

struct Asset {
    line: u64,
    /// None if it is no image.
    url: Option<String>,
    is_used: bool,
}

impl Assets {
    pub fn add(&mut self, line: u64, asset: Data) {
        let url = asset.data.0.and_then(|data| image_url(asset.mime_type.0.as_deref(), &data));
        let id = asset.asset_id.0.unwrap_or_default();
        self.0.entry(id).or_insert(Asset { line, url, is_used: false });
    }

    /// The image that an attachment or a result holds or names.
    pub fn image_url(&mut self, file: &Attachment) -> Option<String> {
        if let Some(data) = &file.data {
            return image_url(file.mime_type.as_deref(), data);
        }
        let asset = self.0.get_mut(file.asset_id.as_ref()?)?;
        asset.is_used = asset.url.is_some();
        asset.url.clone()
    }

    pub fn report_unused(&self, source: &Source<'_>) {
        for asset in self.0.values().filter(|asset| !asset.is_used) {
            let cause = if asset.url.is_some() { "no message names it" } else { "it is no image" };
            source.warn(asset.line, format!("a `session.binary_asset` was left out: {cause}"));
        }
    }
}

fn image_url(media_type: Option<&str>, base64: &str) -> Option<String> {
    media_type.is_none_or(|it| it.starts_with("image/")).then(|| data_url(media_type, base64))
}
