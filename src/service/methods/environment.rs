//! What Codex's clients ask about the server before they show a prompt.

use crate::{
    protocol::*,
    service::{Caller, Service},
};

impl Service {
    pub(crate) async fn model_list(
        &self,
        caller: &Caller,
        _: ModelListParams,
    ) -> Result<ModelListResponse> {
        // Codex's terminal UI exits on an empty list, so having no model is an entry too.
        let (name, description) = match &caller.peer().door().model {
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
        &self,
        _: &Caller,
        _: GetAccountParams,
    ) -> Result<GetAccountResponse> {
        Ok(GetAccountResponse { account: None, requires_openai_auth: false })
    }

    pub(crate) async fn config_read(
        &self,
        caller: &Caller,
        _: ConfigReadParams,
    ) -> Result<ConfigReadResponse> {
        let door = caller.peer().door();
        let config = Config {
            model: door.model.as_ref().map(|config| config.model.clone()),
            model_context_window: door.context_window,
        };
        Ok(ConfigReadResponse { config, origins: Default::default() })
    }

    pub(crate) async fn config_requirements_read(
        &self,
        _: &Caller,
        _: ConfigRequirementsReadParams,
    ) -> Result<ConfigRequirementsReadResponse> {
        Ok(ConfigRequirementsReadResponse { requirements: None })
    }

    pub(crate) async fn skills_list(
        &self,
        _: &Caller,
        _: SkillsListParams,
    ) -> Result<SkillsListResponse> {
        Ok(SkillsListResponse { data: Vec::new() })
    }
}
