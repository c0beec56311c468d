//! The user's message as ACP's blocks, and an agent's blocks as text.

use std::{fs, path::Path};

use agent_client_protocol_schema::v1::{
    ContentBlock, EmbeddedResourceResource, ImageContent, PromptCapabilities, ResourceLink,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::Url;

use crate::{
    bridge::failure::Failure,
    model::{Json, ToolOutput, UserInput},
};

pub(super) fn blocks(
    input: &[Json],
    can: &PromptCapabilities,
    cwd: &Path,
) -> Result<Vec<ContentBlock>, Failure> {
    let image = |mime: &str, data: String| match can.image {
        true => Ok(ContentBlock::Image(ImageContent::new(data, mime))),
        false => Err(Failure::Policy("takes no images. Send the message without them")),
    };
    let link = |name: &str, target: &str| {
        let is_address = target.contains("://");
        let file = Url::from_file_path(cwd.join(target)).ok().filter(|_| !is_address);
        Ok(ContentBlock::ResourceLink(ResourceLink::new(
            name,
            file.map_or(target.into(), String::from),
        )))
    };
    let block = |json: &Json| match json.parse()? {
        UserInput::Text { text, .. } => Ok(text.into()),
        UserInput::Image { url: Some(url), .. } => {
            match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
                Some((mime, data)) => image(mime, data.to_owned()),
                None => link("image", &url),
            }
        }
        UserInput::LocalImage { path } => {
            let kind = Path::new(&path).extension().unwrap_or_default().to_ascii_lowercase();
            let kind = match kind.to_str() {
                Some("jpg" | "jpeg") => "jpeg",
                Some(kind @ ("png" | "gif" | "webp")) => kind,
                _ => return link(&path, &path),
            };
            let bytes = fs::read(cwd.join(&path));
            let bytes =
                bytes.map_err(|cause| Failure::refused(format!("cannot read {path}: {cause}")))?;
            image(&format!("image/{kind}"), BASE64_STANDARD.encode(bytes))
        }
        UserInput::Mention { name, path } | UserInput::Skill { name, path } => link(&name, &path),
        _ => Err(Failure::Policy("takes only text, images and links to files. Leave out the rest")),
    };
    input.iter().map(block).collect()
}

pub(super) fn text(block: &ContentBlock) -> &str {
    match block {
        ContentBlock::Text(block) => &block.text,
        ContentBlock::ResourceLink(link) => &link.uri,
        ContentBlock::Resource(block) => match &block.resource {
            EmbeddedResourceResource::TextResourceContents(file) => &file.text,
            _ => "",
        },
        _ => "",
    }
}

pub(super) fn image(block: &ContentBlock) -> Option<ToolOutput> {
    let ContentBlock::Image(ImageContent { mime_type, data, .. }) = block else { return None };
    Some(ToolOutput::InputImage { image_url: format!("data:{mime_type};base64,{data}") })
}
