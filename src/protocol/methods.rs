//! The table of methods that a client can call.

use serde::{Serialize, de::DeserializeOwned};

use super::*;

/// The params of a request to the server.
pub trait Request: Serialize + DeserializeOwned {
    /// The method's name.
    const METHOD: &'static str;
    /// Its result.
    type Response: Serialize + DeserializeOwned;
}

/// What a connection must be allowed, to call a method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Access {
    /// Any token. One with an owner reaches that owner's threads alone.
    Read,
    /// The same, unless it is read-only.
    Write,
    /// A token with no owner.
    Inspect,
    /// A token with no owner that is not read-only.
    Operate,
}

/// Hands the macro `$then` every method that the service handles, as rows of
/// `$(#[doc = $doc:literal])* $method:literal => $handler:ident($params:ident) -> $response:ident, $access:ident;`.
/// The last column is an [`Access`].
///
/// `initialize` belongs to the connection, and relayed requests have a table of their own.
macro_rules! for_each_method {
    ($then:ident) => {
        $then! {
            /// Creates a thread, or finds the one with this `externalId`, and subscribes to it.
            "thread/start" => thread_start(ThreadStartParams) -> ThreadStartResponse, Write;
            /// Subscribes to a thread, and returns its turns or replays the changes missed.
            "thread/resume" => thread_resume(ThreadResumeParams) -> ThreadResumeResponse, Read;
            /// Creates a thread that shares another's path up to a point, and subscribes to it.
            "thread/fork" => thread_fork(ThreadForkParams) -> ThreadForkResponse, Write;
            /// Reads a thread without subscribing to it.
            "thread/read" => thread_read(ThreadReadParams) -> ThreadReadResponse, Read;
            /// Ends this connection's subscription to a thread.
            "thread/unsubscribe" => thread_unsubscribe(ThreadUnsubscribeParams) -> ThreadUnsubscribeResponse, Read;

            /// Lists stored threads.
            "thread/list" => thread_list(ThreadListParams) -> ThreadListResponse, Read;
            /// Asks for `thread/updated` whenever a stored thread changes.
            "thread/list/subscribe" => thread_list_subscribe(ThreadListSubscribeParams) -> ThreadListSubscribeResponse, Read;
            /// Stops `thread/updated`.
            "thread/list/unsubscribe" => thread_list_unsubscribe(ThreadListUnsubscribeParams) -> ThreadListUnsubscribeResponse, Read;
            /// Lists the threads that are loaded, ephemeral ones too.
            "thread/loaded/list" => thread_loaded_list(ThreadLoadedListParams) -> ThreadLoadedListResponse, Read;
            /// Lists the turns on a thread's path.
            "thread/turns/list" => thread_turns_list(ThreadTurnsListParams) -> ThreadTurnsListResponse, Read;
            /// Lists the items on a thread's path.
            "thread/items/list" => thread_items_list(ThreadItemsListParams) -> ThreadItemsListResponse, Read;
            /// Lists the messages on a thread's path, whole and in the shape of a model's API.
            "thread/messages/list" => thread_messages_list(ThreadMessagesListParams) -> ThreadMessagesListResponse, Read;

            /// Gives a thread its title.
            "thread/name/set" => thread_name_set(ThreadSetNameParams) -> ThreadSetNameResponse, Write;
            /// Changes a thread's `metadata`, `gitInfo` or project.
            "thread/metadata/update" => thread_metadata_update(ThreadMetadataUpdateParams) -> ThreadMetadataUpdateResponse, Write;
            /// Changes a thread's settings from here on.
            "thread/settings/update" => thread_settings_update(ThreadSettingsUpdateParams) -> ThreadSettingsUpdateResponse, Write;
            /// Sets or changes a thread's goal.
            "thread/goal/set" => thread_goal_set(ThreadGoalSetParams) -> ThreadGoalSetResponse, Write;
            /// Reads a thread's goal.
            "thread/goal/get" => thread_goal_get(ThreadGoalGetParams) -> ThreadGoalGetResponse, Read;
            /// Removes a thread's goal.
            "thread/goal/clear" => thread_goal_clear(ThreadGoalClearParams) -> ThreadGoalClearResponse, Write;
            /// Takes a thread out of the default list. It stays readable.
            "thread/archive" => thread_archive(ThreadArchiveParams) -> ThreadArchiveResponse, Write;
            /// Brings an archived thread back.
            "thread/unarchive" => thread_unarchive(ThreadUnarchiveParams) -> ThreadUnarchiveResponse, Write;
            /// Removes a thread for good. Its forks stay whole.
            "thread/delete" => thread_delete(ThreadDeleteParams) -> ThreadDeleteResponse, Write;
            /// Deletes the threads of an owner or of an age, with their sub-agents' threads.
            "thread/prune" => thread_prune(ThreadPruneParams) -> ThreadPruneResponse, Write;

            /// Stores a whole turn in one write.
            "turn/record" => turn_record(TurnRecordParams) -> TurnRecordResponse, Write;
            /// Opens a turn for this connection to append to, or continues the last one.
            "turn/open" => turn_open(TurnOpenParams) -> TurnOpenResponse, Write;
            /// Adds items to the open turn, or completes ones that are `inProgress`.
            "item/append" => item_append(ItemAppendParams) -> ItemAppendResponse, Write;
            /// Ends the open turn.
            "turn/close" => turn_close(TurnCloseParams) -> TurnCloseResponse, Write;
            /// Adds messages to the context without showing them in the history.
            "thread/inject_items" => thread_inject_items(ThreadInjectItemsParams) -> ThreadInjectItemsResponse, Write;
            /// Gives what a model should be sent next, in the shape of its API.
            "thread/context" => thread_context(ThreadContextParams) -> ThreadContextResponse, Read;

            /// Stores the user's message, and has an attached agent or the built-in runner answer.
            "turn/start" => turn_start(TurnStartParams) -> TurnStartResponse, Write;
            /// Adds a user message to the running turn.
            "turn/steer" => turn_steer(TurnSteerParams) -> TurnSteerResponse, Write;
            /// Stops the running turn. Its items are kept.
            "turn/interrupt" => turn_interrupt(TurnInterruptParams) -> TurnInterruptResponse, Write;
            /// Offers this connection as an agent, which will be sent `turn/run`.
            "agent/attach" => agent_attach(AgentAttachParams) -> AgentAttachResponse, Write;
            /// Lists the attached agents.
            "agent/list" => agent_list(AgentListParams) -> AgentListResponse, Read;

            /// Moves the head to before a turn. What follows stays, as a branch.
            "thread/revert" => thread_revert(ThreadRevertParams) -> ThreadRevertResponse, Write;
            /// Moves the head to any item of the thread, on a branch that it left too.
            "thread/checkout" => thread_checkout(ThreadCheckoutParams) -> ThreadCheckoutResponse, Write;
            /// Asks to be sent `thread/changing` before a fork, revert, checkout or compaction.
            "thread/guard" => thread_guard(ThreadGuardParams) -> ThreadGuardResponse, Write;
            /// Stops `thread/changing`, as the end of the connection does.
            "thread/unguard" => thread_unguard(ThreadUnguardParams) -> ThreadUnguardResponse, Write;
            /// Gives a thread's family of forks and its own branches.
            "thread/tree" => thread_tree(ThreadTreeParams) -> ThreadTreeResponse, Read;
            /// Reads an item on any branch, with its neighbours.
            "item/read" => item_read(ItemReadParams) -> ItemReadResponse, Read;
            /// Pins or labels an item.
            "item/annotate" => item_annotate(ItemAnnotateParams) -> ItemAnnotateResponse, Write;
            /// Removes a text, or an item's content, from every fork, preview, summary and index.
            "item/redact" => item_redact(ItemRedactParams) -> ItemRedactResponse, Write;

            /// Applies a batch of dated events to the thread with an `externalId`.
            "thread/import" => thread_import(ThreadImportParams) -> ThreadImportResponse, Write;
            /// Gives all that a thread holds, in pages of events.
            "thread/export" => thread_export(ThreadExportParams) -> ThreadExportResponse, Read;
            /// Ties another tool's session to a thread, so that importing it makes no copy. The
            /// thread's `seq` stays as it is.
            "thread/bind" => thread_bind(ThreadBindParams) -> ThreadBindResponse, Write;
            /// Lists the sessions that are bound to a thread.
            "thread/bindings/list" => thread_bindings_list(ThreadBindingsListParams) -> ThreadBindingsListResponse, Read;

            /// Makes the context smaller. The history stays whole.
            "thread/compact" => thread_compact(ThreadCompactParams) -> ThreadCompactResponse, Write;
            /// Compacts by the thread's policy, and reports through notifications. It interrupts a
            /// turn that has another owner.
            "thread/compact/start" => thread_compact_start(ThreadCompactStartParams) -> ThreadCompactStartResponse, Write;
            /// Says how full the context is and what a compaction would drop. It changes nothing.
            "thread/compact/preview" => thread_compact_preview(ThreadCompactPreviewParams) -> ThreadCompactPreviewResponse, Read;
            /// Says what each compaction kept and dropped, by a heuristic.
            "thread/audit" => thread_audit(ThreadAuditParams) -> ThreadAuditResponse, Read;
            /// Gives the pins, the user's rules and the state of the work in a few kilobytes, for an
            /// agent that compacts its own context. It changes nothing.
            "thread/brief" => thread_brief(ThreadBriefParams) -> ThreadBriefResponse, Read;
            /// Writes up a thread for another agent to carry on. It changes nothing.
            "thread/handover" => thread_handover(ThreadHandoverParams) -> ThreadHandoverResponse, Read;
            /// Creates a thread from a handover, and subscribes to it.
            "thread/restore" => thread_restore(ThreadRestoreParams) -> ThreadStartResponse, Write;

            /// Finds items, best first.
            "item/search" => item_search(ItemSearchParams) -> ItemSearchResponse, Read;
            /// Finds threads by their messages.
            "thread/search" => thread_search(ThreadSearchParams) -> ThreadSearchResponse, Read;
            /// Sums the tokens of model calls. Each counts once: on a branch that was left too, and
            /// not again in a fork. Those of deleted and ephemeral threads are in no total.
            "usage/read" => usage_read(UsageReadParams) -> UsageReadResponse, Read;

            /// Makes a token, and gives its secret.
            "token/create" => token_create(TokenCreateParams) -> TokenCreateResponse, Operate;
            /// Lists the tokens, without their secrets.
            "token/list" => token_list(TokenListParams) -> TokenListResponse, Inspect;
            /// Ends a token, and closes its connections.
            "token/revoke" => token_revoke(TokenRevokeParams) -> TokenRevokeResponse, Operate;

            /// Checks every checksum and pointer in the store.
            "store/verify" => store_verify(StoreVerifyParams) -> StoreVerifyResponse, Inspect;
            /// Gives what `GET /metrics` gives: the figures of this node since it started.
            "store/metrics" => store_metrics(StoreMetricsParams) -> StoreMetricsResponse, Inspect;
            /// Removes a text from everywhere that it is stored, and from later imports.
            "store/redact" => store_redact(StoreRedactParams) -> StoreRedactResponse, Operate;
            /// Gives back the space of what was deleted or redacted, and erases its bytes.
            "store/vacuum" => store_vacuum(StoreVacuumParams) -> StoreVacuumResponse, Operate;
            /// Reads the next block of a backup of the whole store.
            "store/backup" => store_backup(StoreBackupParams) -> StoreBackupResponse, Inspect;
            /// Stores the next block of a backup.
            "store/restore" => store_restore(StoreRestoreParams) -> StoreRestoreResponse, Operate;

            /// Lists the model that this connection's turns would use.
            "model/list" => model_list(ModelListParams) -> ModelListResponse, Read;
            /// Says that no account is needed.
            "account/read" => account_read(GetAccountParams) -> GetAccountResponse, Read;
            /// Gives this connection's model settings, never the key.
            "config/read" => config_read(ConfigReadParams) -> ConfigReadResponse, Read;
            /// Says that no settings are imposed.
            "configRequirements/read" => config_requirements_read(ConfigRequirementsReadParams) -> ConfigRequirementsReadResponse, Read;
            /// Says that the server has no skills.
            "skills/list" => skills_list(SkillsListParams) -> SkillsListResponse, Read;
        }
    };
}
pub(crate) use for_each_method;

macro_rules! impl_request {
    ($($(#[$doc:meta])* $method:literal => $($handler:ident)?($params:ident) -> $response:ident $(, $access:ident)?;)*) => {
        $(impl Request for $params {
            const METHOD: &'static str = $method;
            type Response = $response;
        })*
    };
}

for_each_method!(impl_request);
for_each_relayed_request!(impl_request);
impl_request! { "initialize" => (InitializeParams) -> InitializeResponse; }
