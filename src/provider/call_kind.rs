//! The kinds of call that a client answers. Only the Responses API has more than one.

use super::object::Object;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CallKind {
    Function,
    /// Its input is free text rather than JSON.
    Custom,
    Shell,
    LocalShell,
    ApplyPatch,
    Computer,
    ToolSearch,
}

impl CallKind {
    const ALL: [Self; 7] = [
        Self::Function,
        Self::Custom,
        Self::Shell,
        Self::LocalShell,
        Self::ApplyPatch,
        Self::Computer,
        Self::ToolSearch,
    ];

    /// The `type` of the call, the `type` of its output, and the member that holds its input.
    fn spelling(self) -> [&'static str; 3] {
        match self {
            Self::Function => ["function_call", "function_call_output", "arguments"],
            Self::Custom => ["custom_tool_call", "custom_tool_call_output", "input"],
            Self::Shell => ["shell_call", "shell_call_output", "action"],
            Self::LocalShell => ["local_shell_call", "local_shell_call_output", "action"],
            Self::ApplyPatch => ["apply_patch_call", "apply_patch_call_output", "operation"],
            Self::Computer => ["computer_call", "computer_call_output", "action"],
            Self::ToolSearch => ["tool_search_call", "tool_search_output", "arguments"],
        }
    }

    /// The kind of a call. A tool search that the server ran has no `call_id`, and is none.
    pub fn of_call(item: &Object) -> Option<Self> {
        let r#type = item.text("type");
        let kind = Self::ALL.into_iter().find(|kind| kind.spelling()[0] == r#type)?;
        (!kind.is_built_in() || item.get::<String>("call_id").is_some()).then_some(kind)
    }

    /// The kind of call that an output answers.
    pub fn of_output(item: &Object) -> Option<Self> {
        let r#type = item.text("type");
        let kind = Self::ALL.into_iter().find(|kind| kind.output_type() == r#type)?;
        (!kind.is_built_in() || item.get::<String>(kind.link_in(item)).is_some()).then_some(kind)
    }

    /// Whether the API defines the tool, so that its calls have no name.
    pub fn is_built_in(self) -> bool {
        !matches!(self, Self::Function | Self::Custom)
    }

    /// The name of a built-in tool.
    pub fn tool(self) -> &'static str {
        self.spelling()[0].trim_end_matches("_call")
    }

    pub fn output_type(self) -> &'static str {
        self.spelling()[1]
    }

    pub fn input_member(self) -> &'static str {
        self.spelling()[2]
    }

    /// The member by which `output` names its call. OpenAI's SDK gives a local shell's only an `id`.
    pub fn link_in(self, output: &Object) -> &'static str {
        if self == Self::LocalShell && output.raw("call_id").is_none() { "id" } else { "call_id" }
    }
}
