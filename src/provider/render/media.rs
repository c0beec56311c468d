//! Images and documents: which of them the APIs take, and how many fit in one request.

use std::{collections::VecDeque, sync::LazyLock};

use memchr::memmem::Finder;

use super::{
    Content, Object,
    neutral::{self, Piece},
    outcomes::is_pending,
    read,
    recorded::edit_parts,
    walk::is_result,
};
use crate::{
    model::{Depth, Format, Json, MediaSize, Step, View},
    provider::project::file_placeholder,
};

/// Anthropic takes 100 images in a request of 32 MB, and the text needs room too.
const LIMIT: MediaSize = MediaSize { files: 100, bytes: 20_000_000 };
const IMAGE_TYPES: [&str; 4] = ["image/jpeg", "image/png", "image/gif", "image/webp"];
const PDF: &str = "data:application/pdf;base64,";
const LEFT_OUT: &str = "[an earlier image or document, left out to keep the request small]";
/// One transparent pixel, for where the API wants a screenshot and there is none to send.
pub(super) const BLANK_IMAGE: &str = "data:image/png;base64,\
    iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

/// Where a context's images and documents begin.
#[derive(Default)]
pub(super) struct MediaCut {
    /// Steps before this depth go without theirs.
    pub from: Depth,
    /// The depth of the step that last passed the limit, or 0.
    pub made_at: Depth,
}

impl MediaCut {
    /// At the limit the older half goes, so that the start of the context seldom changes.
    pub fn of(view: &View) -> Self {
        let (mut cut, mut kept, mut total) =
            (Self::default(), VecDeque::new(), MediaSize::default());
        for step in view.steps.iter().filter(|step| size(step).files > 0) {
            kept.push_back(step);
            total = total + size(step);
            if fits(total) {
                continue;
            }
            cut.made_at = step.depth;
            while !fits(if kept.len() > 1 { total + total } else { total })
                && let Some(oldest) = kept.pop_front()
            {
                let MediaSize { files, bytes } = size(oldest);
                total = MediaSize { files: total.files - files, bytes: total.bytes - bytes };
                cut.from = oldest.depth + 1;
            }
        }
        cut
    }
}

pub(super) fn fits(size: MediaSize) -> bool {
    size.files <= LIMIT.files && size.bytes <= LIMIT.bytes
}

/// What a step's images and documents add to a request.
pub(super) fn size(step: &Step) -> MediaSize {
    *step.media.get_or_init(|| {
        let contents = step.parts.iter().enumerate().flat_map(|(index, part)| {
            let content = match part.item() {
                call if is_pending(call) => Vec::new(),
                call if call.body().is_call() => neutral::output(call).content,
                other => match neutral::piece(other) {
                    Piece::User(content) => content,
                    _ => Vec::new(),
                },
            };
            with_files(content, step, index, true)
        });
        let sizes = contents.filter_map(|content| match content {
            Content::Text(_) => None,
            Content::Image { url, .. } => Some(url.len()),
            Content::Document { url, .. } => Some(url.len()),
        });
        sizes.fold(MediaSize::default(), |total, bytes| total + MediaSize { files: 1, bytes })
    })
}

/// Whether the APIs take an image at this address. Redaction, for one, leaves one that none could fetch.
pub(super) fn is_image(url: &str) -> bool {
    match url.strip_prefix("data:") {
        Some(inline) => IMAGE_TYPES.iter().any(|known| inline.starts_with(known)),
        None => is_remote(url),
    }
}

pub(super) fn is_remote(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

/// The content of a step's part with its documents, which only the recorded message holds, or else
/// with a note in place of each image and document.
pub(super) fn with_files<'a>(
    mut content: Vec<Content<'a>>,
    step: &Step,
    part: usize,
    has_room: bool,
) -> Vec<Content<'a>> {
    let is_placeholder = |content: &Content| matches!(content, Content::Text(text) if text.starts_with('[') && text.ends_with(']'));
    if content.iter().any(is_placeholder) {
        for (placeholder, document) in documents(step, part) {
            let is_its = |content: &&mut Content| matches!(content, Content::Text(text) if *text == placeholder);
            if let Some(place) = content.iter_mut().find(is_its) {
                *place = document;
            }
        }
    }
    if !has_room {
        let files = content.iter_mut().filter(|content| !matches!(content, Content::Text(_)));
        files.for_each(|file| *file = neutral::text(LEFT_OUT));
    }
    content
}

/// The PDFs that were recorded with a step's part, each with the text that stands for it in its item.
fn documents(step: &Step, part: usize) -> Vec<(String, Content<'static>)> {
    let Some(message) = &step.original else { return Vec::new() };
    let object = read(&message.json);
    let mut parts = [object.parts("content"), object.parts("output")].concat();
    if message.format == Format::Anthropic && is_result(&step.parts[part]) {
        // A message's results are the first of its parts, in order.
        let result = parts.iter().filter(|block| block.text("type") == "tool_result").nth(part);
        parts = result.map(|result| result.parts("content")).unwrap_or_default();
    }
    parts.iter().filter_map(|part| Some((file_placeholder(part), document(part)?))).collect()
}

fn document(part: &Object) -> Option<Content<'static>> {
    let (name, url) = match part.text("type").as_ref() {
        "document" => (part.text("title"), source_url(&part.get("source")?)?),
        "input_file" => {
            (part.text("filename"), part.get("file_data").or_else(|| part.get("file_url"))?)
        }
        "file" => {
            let file: Object = part.get("file")?;
            (file.text("filename"), file.get("file_data")?)
        }
        _ => return None,
    };
    // Only Anthropic's link is known to lead to a PDF.
    let is_linked = is_remote(&url) && (part.text("type") == "document" || url.ends_with(".pdf"));
    let name = if name.is_empty() { "document.pdf".to_owned() } else { name.into_owned() };
    (url.starts_with(PDF) || is_linked).then_some(Content::Document { name, url })
}

fn source_url(source: &Object) -> Option<String> {
    let inline = |data: String| format!("data:{};base64,{data}", source.text("media_type"));
    source.get("url").or_else(|| source.get("data").map(inline))
}

/// A recorded message with a note in place of each image of a type that is refused and, without
/// room for them, of every image and document.
pub(super) fn sendable(json: Json, format: Format, has_room: bool) -> Json {
    static IMAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new("image"));
    if has_room && IMAGE.find(json.as_str().as_bytes()).is_none() {
        return json;
    }
    let text_type = if format == Format::OpenaiResponses { "input_text" } else { "text" };
    let mut message = read(&json);
    edit_parts(&mut message, &|part| {
        let note = match image_url(part) {
            Some(url) if !is_image(&url) => "[image]",
            Some(_) if !has_room => LEFT_OUT,
            None if !has_room && document(part).is_some() => LEFT_OUT,
            _ => return,
        };
        *part = match part.text("type").as_ref() {
            "computer_call_output" => part.clone().with("output", &screenshot(BLANK_IMAGE)),
            _ => Object::of_type(text_type).with("text", note),
        };
    });
    message.or_unedited(&json)
}

fn image_url(part: &Object) -> Option<String> {
    match part.text("type").as_ref() {
        "input_image" => part.get("image_url"),
        "image_url" => part.get::<Object>("image_url")?.get("url"),
        "image" => source_url(&part.get("source")?),
        "computer_call_output" => part.get::<Object>("output")?.get("image_url"),
        _ => None,
    }
}

/// The `output` of a `computer_call_output`.
pub(super) fn screenshot(url: &str) -> Object<'static> {
    Object::of_type("computer_screenshot").with("image_url", url)
}
