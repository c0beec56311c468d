//! The parts of a message, between ACP's content blocks and threadle's inputs.

use agent_client_protocol_schema::v1::{
    AudioContent, ContentBlock, EmbeddedResourceResource, ImageContent, ResourceLink,
};
use reqwest::Url;

use super::Failure;
use crate::{
    context::inert::{code, fenced, printable},
    model::UserInput,
};

const HEADLINE_CHARS: usize = 120;

/// A block of the editor's prompt, as it is stored.
pub(super) fn input(block: ContentBlock) -> Result<UserInput, Failure> {
    let image = |mime: &str, data: &str| UserInput::image(format!("data:{mime};base64,{data}"));
    let refusal = |what: &str| {
        Err(Failure::Invalid(format!("prompt: {what} cannot be sent; send text or an image")))
    };
    match block {
        ContentBlock::Text(block) => Ok(UserInput::text(block.text)),
        ContentBlock::Image(block) => Ok(image(&block.mime_type, &block.data)),
        ContentBlock::ResourceLink(ResourceLink { name, uri, .. }) => {
            // A link to some of a file's lines says more than its path.
            let url = Url::parse(&uri).ok().filter(|url| url.scheme() == "file");
            let whole = url.filter(|url| url.fragment().is_none() && url.query().is_none());
            let path = whole.and_then(|url| url.to_file_path().ok());
            let path = path.map_or(uri, |path| path.to_string_lossy().into_owned());
            Ok(UserInput::Mention { name, path })
        }
        ContentBlock::Resource(block) => match block.resource {
            EmbeddedResourceResource::TextResourceContents(file) => {
                Ok(UserInput::text(format!("\n{}:\n{}\n", code(&file.uri), fenced("", &file.text))))
            }
            EmbeddedResourceResource::BlobResourceContents(file) => match &file.mime_type {
                Some(mime) if mime.starts_with("image/") => Ok(image(mime, &file.blob)),
                _ => refusal(&format!("the binary file {}", file.uri)),
            },
            _ => refusal("this kind of resource"),
        },
        ContentBlock::Audio(_) => refusal("sound"),
        _ => refusal("this kind of block"),
    }
}

/// A part of a stored message, as the editor shows it.
pub(super) fn block(input: &UserInput) -> ContentBlock {
    match input {
        UserInput::Text { text, .. } => text.as_str().into(),
        UserInput::Image { url: Some(url), .. } | UserInput::Audio { url: Some(url), .. } => {
            media(url)
        }
        UserInput::Image { .. } => "[an image that its provider keeps]".into(),
        UserInput::Audio { .. } => "[a recording that its provider keeps]".into(),
        UserInput::LocalImage { path } | UserInput::LocalAudio { path } => link(path, path),
        UserInput::Skill { name, path } | UserInput::Mention { name, path } => link(name, path),
        UserInput::Unknown => "[a part that this version cannot show]".into(),
    }
}

/// An image or a recording in a `data:` URL, or else a link to it.
pub(super) fn media(url: &str) -> ContentBlock {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((mime, data)) if mime.starts_with("audio/") => {
            ContentBlock::Audio(AudioContent::new(data, mime))
        }
        Some((mime, data)) => ContentBlock::Image(ImageContent::new(data, mime)),
        None => link(&headline(url), url),
    }
}

/// A link to `target`, which is a path or an address.
fn link(name: &str, target: &str) -> ContentBlock {
    let uri = Url::from_file_path(target).map_or_else(|()| target.to_owned(), String::from);
    ContentBlock::ResourceLink(ResourceLink::new(name, uri))
}

/// The start of `text`, on one line.
pub(super) fn headline(text: &str) -> String {
    let text = printable(text);
    let mut chars =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: String = chars.by_ref().take(HEADLINE_CHARS).collect();
    if chars.next().is_some() { start + "…" } else { start }
}
