//! What Codex's clients ask about the server before they show a prompt.

use crate::{
    protocol::*,
    service::{Service, connections::Caller},
};

pub(crate) async fn model_list(
    _: &Service,
    caller: &Caller,
    _: ModelListParams,
) -> Result<ModelListResponse> {
    // Codex's terminal UI exits on an empty list, so having no model is an entry too.
    let (name, description) = match &caller.config().model {
        Some(config) => (
            config.model.as_str(),
            format!("Called through the {} API, unless an attached agent answers", config.api),
        ),
        None => (NO_MODEL, "No model is set, so only an attached agent can answer".to_owned()),
    };
    let model = Model {
        id: name.to_owned(),
        model: name.to_owned(),
        display_name: name.to_owned(),
        description,
        hidden: false,
        is_default: true,
        default_reasoning_effort: "none".to_owned(),
        supported_reasoning_efforts: Vec::new(),
    };
    Ok(ModelListResponse { data: vec![model], next_cursor: None })
}

pub(crate) async fn account_read(
    _: &Service,
    _: &Caller,
    _: GetAccountParams,
) -> Result<GetAccountResponse> {
    Ok(GetAccountResponse { account: None, requires_openai_auth: false })
}

pub(crate) async fn config_read(
    _: &Service,
    caller: &Caller,
    _: ConfigReadParams,
) -> Result<ConfigReadResponse> {
    let client = caller.config();
    let config = Config {
        model: client.model.as_ref().map(|config| config.model.clone()),
        model_context_window: client.context_window,
    };
    Ok(ConfigReadResponse { config, origins: Default::default() })
}

pub(crate) async fn config_requirements_read(
    _: &Service,
    _: &Caller,
    _: ConfigRequirementsReadParams,
) -> Result<ConfigRequirementsReadResponse> {
    Ok(ConfigRequirementsReadResponse { requirements: None })
}

pub(crate) async fn skills_list(
    _: &Service,
    _: &Caller,
    _: SkillsListParams,
) -> Result<SkillsListResponse> {
    Ok(SkillsListResponse { data: Vec::new() })
}
