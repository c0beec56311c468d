//! A model's reply, in the blocks that several harnesses share.

use super::{Outcome, Recorder};
use crate::harness::reading::{Block, Content, tool_output};

impl Recorder<'_> {
    /// Records each block of a reply. The first that is no call gets `id`.
    pub fn reply(&mut self, id: Option<&str>, content: Content) {
        for block in content.0 {
            self.block(id, block);
        }
    }

    pub fn block(&mut self, id: Option<&str>, block: Block) {
        match block.r#type.as_str() {
            "text" => self.say(id, block.text.unwrap_or_default()),
            "thinking" | "redacted_thinking" => self.think(id, block.into_reasoning(self.model())),
            "tool_use" | "server_tool_use" | "mcp_tool_use" | "toolCall" => {
                self.call(
                    block.id.as_deref(),
                    block.name.as_deref().unwrap_or("unknown"),
                    block.input,
                );
            }
            kind => match &block.tool_use_id {
                Some(call_id) => self.answer(call_id, Outcome::of_block(&block)),
                None => self.output.unknown(kind),
            },
        }
    }
}

impl Outcome {
    /// What a `tool_result` block says.
    pub fn of_block(block: &Block) -> Self {
        Self::new(tool_output(block.content.as_ref()), block.is_error.0 == Some(true))
    }
}
