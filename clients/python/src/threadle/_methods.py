# Generated from threadle's JSON Schema by `cargo run -- app-server regenerate --out .`. Do not edit.
"""One typed method for each request."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Unpack, cast

from . import types as t


class Methods(ABC):
    """Params are keyword arguments, under their names on the wire."""

    @abstractmethod
    async def call(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Sends one request, and returns its result."""

    async def initialize(self, **params: Unpack[t.InitializeParams]) -> t.InitializeResponse:
        """Opens the conversation. Every other request must follow it."""
        return cast(t.InitializeResponse, await self.call("initialize", params))

    async def thread_start(self, **params: Unpack[t.ThreadStartParams]) -> t.ThreadStartResponse:
        """Creates a thread, or finds the one with this `externalId`, and subscribes to it."""
        return cast(t.ThreadStartResponse, await self.call("thread/start", params))

    async def thread_resume(self, **params: Unpack[t.ThreadResumeParams]) -> t.ThreadResumeResponse:
        """Subscribes to a thread, and returns its turns or replays the changes missed."""
        return cast(t.ThreadResumeResponse, await self.call("thread/resume", params))

    async def thread_fork(self, **params: Unpack[t.ThreadForkParams]) -> t.ThreadForkResponse:
        """Creates a thread that shares another's path up to a point, and subscribes to it."""
        return cast(t.ThreadForkResponse, await self.call("thread/fork", params))

    async def thread_read(self, **params: Unpack[t.ThreadReadParams]) -> t.ThreadReadResponse:
        """Reads a thread without subscribing to it."""
        return cast(t.ThreadReadResponse, await self.call("thread/read", params))

    async def thread_unsubscribe(self, **params: Unpack[t.ThreadUnsubscribeParams]) -> t.ThreadUnsubscribeResponse:
        """Ends this connection's subscription to a thread."""
        return cast(t.ThreadUnsubscribeResponse, await self.call("thread/unsubscribe", params))

    async def thread_list(self, **params: Unpack[t.ThreadListParams]) -> t.ThreadListResponse:
        """Lists stored threads."""
        return cast(t.ThreadListResponse, await self.call("thread/list", params))

    async def thread_list_subscribe(self, **params: Unpack[t.ThreadListSubscribeParams]) -> t.ThreadListSubscribeResponse:
        """Asks for `thread/updated` whenever a stored thread changes."""
        return cast(t.ThreadListSubscribeResponse, await self.call("thread/list/subscribe", params))

    async def thread_list_unsubscribe(self, **params: Unpack[t.ThreadListUnsubscribeParams]) -> t.ThreadListUnsubscribeResponse:
        """Stops `thread/updated`."""
        return cast(t.ThreadListUnsubscribeResponse, await self.call("thread/list/unsubscribe", params))

    async def thread_loaded_list(self, **params: Unpack[t.ThreadLoadedListParams]) -> t.ThreadLoadedListResponse:
        """Lists the threads that are loaded, ephemeral ones too."""
        return cast(t.ThreadLoadedListResponse, await self.call("thread/loaded/list", params))

    async def thread_turns_list(self, **params: Unpack[t.ThreadTurnsListParams]) -> t.ThreadTurnsListResponse:
        """Lists the turns on a thread's path."""
        return cast(t.ThreadTurnsListResponse, await self.call("thread/turns/list", params))

    async def thread_items_list(self, **params: Unpack[t.ThreadItemsListParams]) -> t.ThreadItemsListResponse:
        """Lists the items on a thread's path."""
        return cast(t.ThreadItemsListResponse, await self.call("thread/items/list", params))

    async def thread_messages_list(self, **params: Unpack[t.ThreadMessagesListParams]) -> t.ThreadMessagesListResponse:
        """Lists the messages on a thread's path, whole and in the shape of a model's API."""
        return cast(t.ThreadMessagesListResponse, await self.call("thread/messages/list", params))

    async def thread_name_set(self, **params: Unpack[t.ThreadSetNameParams]) -> t.ThreadSetNameResponse:
        """Gives a thread its title."""
        return cast(t.ThreadSetNameResponse, await self.call("thread/name/set", params))

    async def thread_metadata_update(self, **params: Unpack[t.ThreadMetadataUpdateParams]) -> t.ThreadMetadataUpdateResponse:
        """Changes a thread's `metadata`, `gitInfo` or project."""
        return cast(t.ThreadMetadataUpdateResponse, await self.call("thread/metadata/update", params))

    async def thread_settings_update(self, **params: Unpack[t.ThreadSettingsUpdateParams]) -> t.ThreadSettingsUpdateResponse:
        """Changes a thread's settings from here on."""
        return cast(t.ThreadSettingsUpdateResponse, await self.call("thread/settings/update", params))

    async def thread_goal_set(self, **params: Unpack[t.ThreadGoalSetParams]) -> t.ThreadGoalSetResponse:
        """Sets or changes a thread's goal."""
        return cast(t.ThreadGoalSetResponse, await self.call("thread/goal/set", params))

    async def thread_goal_get(self, **params: Unpack[t.ThreadGoalGetParams]) -> t.ThreadGoalGetResponse:
        """Reads a thread's goal."""
        return cast(t.ThreadGoalGetResponse, await self.call("thread/goal/get", params))

    async def thread_goal_clear(self, **params: Unpack[t.ThreadGoalClearParams]) -> t.ThreadGoalClearResponse:
        """Removes a thread's goal."""
        return cast(t.ThreadGoalClearResponse, await self.call("thread/goal/clear", params))

    async def thread_archive(self, **params: Unpack[t.ThreadArchiveParams]) -> t.ThreadArchiveResponse:
        """Takes a thread out of the default list. It stays readable."""
        return cast(t.ThreadArchiveResponse, await self.call("thread/archive", params))

    async def thread_unarchive(self, **params: Unpack[t.ThreadUnarchiveParams]) -> t.ThreadUnarchiveResponse:
        """Brings an archived thread back."""
        return cast(t.ThreadUnarchiveResponse, await self.call("thread/unarchive", params))

    async def thread_delete(self, **params: Unpack[t.ThreadDeleteParams]) -> t.ThreadDeleteResponse:
        """Removes a thread for good. Its forks stay whole."""
        return cast(t.ThreadDeleteResponse, await self.call("thread/delete", params))

    async def thread_prune(self, **params: Unpack[t.ThreadPruneParams]) -> t.ThreadPruneResponse:
        """Deletes the threads of an owner or of an age, with their sub-agents' threads."""
        return cast(t.ThreadPruneResponse, await self.call("thread/prune", params))

    async def turn_record(self, **params: Unpack[t.TurnRecordParams]) -> t.TurnRecordResponse:
        """Stores a whole turn in one write."""
        return cast(t.TurnRecordResponse, await self.call("turn/record", params))

    async def turn_open(self, **params: Unpack[t.TurnOpenParams]) -> t.TurnOpenResponse:
        """Opens a turn for this connection to append to, or continues the last one."""
        return cast(t.TurnOpenResponse, await self.call("turn/open", params))

    async def item_append(self, **params: Unpack[t.ItemAppendParams]) -> t.ItemAppendResponse:
        """Adds items to the open turn, or completes ones that are `inProgress`."""
        return cast(t.ItemAppendResponse, await self.call("item/append", params))

    async def turn_close(self, **params: Unpack[t.TurnCloseParams]) -> t.TurnCloseResponse:
        """Ends the open turn."""
        return cast(t.TurnCloseResponse, await self.call("turn/close", params))

    async def thread_inject_items(self, **params: Unpack[t.ThreadInjectItemsParams]) -> t.ThreadInjectItemsResponse:
        """Adds messages to the context without showing them in the history."""
        return cast(t.ThreadInjectItemsResponse, await self.call("thread/inject_items", params))

    async def thread_context(self, **params: Unpack[t.ThreadContextParams]) -> t.ThreadContextResponse:
        """Gives what a model should be sent next, in the shape of its API."""
        return cast(t.ThreadContextResponse, await self.call("thread/context", params))

    async def turn_start(self, **params: Unpack[t.TurnStartParams]) -> t.TurnStartResponse:
        """Stores the user's message, and has an attached agent or the built-in runner answer."""
        return cast(t.TurnStartResponse, await self.call("turn/start", params))

    async def turn_steer(self, **params: Unpack[t.TurnSteerParams]) -> t.TurnSteerResponse:
        """Adds a user message to the running turn."""
        return cast(t.TurnSteerResponse, await self.call("turn/steer", params))

    async def turn_interrupt(self, **params: Unpack[t.TurnInterruptParams]) -> t.TurnInterruptResponse:
        """Stops the running turn. Its items are kept."""
        return cast(t.TurnInterruptResponse, await self.call("turn/interrupt", params))

    async def agent_attach(self, **params: Unpack[t.AgentAttachParams]) -> t.AgentAttachResponse:
        """Offers this connection as an agent, which will be sent `turn/run`."""
        return cast(t.AgentAttachResponse, await self.call("agent/attach", params))

    async def agent_list(self, **params: Unpack[t.AgentListParams]) -> t.AgentListResponse:
        """Lists the attached agents."""
        return cast(t.AgentListResponse, await self.call("agent/list", params))

    async def thread_revert(self, **params: Unpack[t.ThreadRevertParams]) -> t.ThreadRevertResponse:
        """Moves the head to before a turn. What follows stays, as a branch."""
        return cast(t.ThreadRevertResponse, await self.call("thread/revert", params))

    async def thread_checkout(self, **params: Unpack[t.ThreadCheckoutParams]) -> t.ThreadCheckoutResponse:
        """Moves the head to any item of the thread, on a branch that it left too."""
        return cast(t.ThreadCheckoutResponse, await self.call("thread/checkout", params))

    async def thread_guard(self, **params: Unpack[t.ThreadGuardParams]) -> t.ThreadGuardResponse:
        """Asks to be sent `thread/changing` before a fork, revert, checkout or compaction."""
        return cast(t.ThreadGuardResponse, await self.call("thread/guard", params))

    async def thread_unguard(self, **params: Unpack[t.ThreadUnguardParams]) -> t.ThreadUnguardResponse:
        """Stops `thread/changing`, as the end of the connection does."""
        return cast(t.ThreadUnguardResponse, await self.call("thread/unguard", params))

    async def thread_tree(self, **params: Unpack[t.ThreadTreeParams]) -> t.ThreadTreeResponse:
        """Gives a thread's family of forks and its own branches."""
        return cast(t.ThreadTreeResponse, await self.call("thread/tree", params))

    async def item_read(self, **params: Unpack[t.ItemReadParams]) -> t.ItemReadResponse:
        """Reads an item on any branch, with its neighbours."""
        return cast(t.ItemReadResponse, await self.call("item/read", params))

    async def item_annotate(self, **params: Unpack[t.ItemAnnotateParams]) -> t.ItemAnnotateResponse:
        """Pins or labels an item."""
        return cast(t.ItemAnnotateResponse, await self.call("item/annotate", params))

    async def item_redact(self, **params: Unpack[t.ItemRedactParams]) -> t.ItemRedactResponse:
        """Removes a text, or an item's content, from every fork, preview, summary and index."""
        return cast(t.ItemRedactResponse, await self.call("item/redact", params))

    async def thread_import(self, **params: Unpack[t.ThreadImportParams]) -> t.ThreadImportResponse:
        """Applies a batch of dated events to the thread with an `externalId`."""
        return cast(t.ThreadImportResponse, await self.call("thread/import", params))

    async def thread_export(self, **params: Unpack[t.ThreadExportParams]) -> t.ThreadExportResponse:
        """Gives all that a thread holds, in pages of events."""
        return cast(t.ThreadExportResponse, await self.call("thread/export", params))

    async def thread_bind(self, **params: Unpack[t.ThreadBindParams]) -> t.ThreadBindResponse:
        """Ties another tool's session to a thread, so that importing it makes no copy. The thread's `seq` stays as it is."""
        return cast(t.ThreadBindResponse, await self.call("thread/bind", params))

    async def thread_bindings_list(self, **params: Unpack[t.ThreadBindingsListParams]) -> t.ThreadBindingsListResponse:
        """Lists the sessions that are bound to a thread."""
        return cast(t.ThreadBindingsListResponse, await self.call("thread/bindings/list", params))

    async def thread_compact(self, **params: Unpack[t.ThreadCompactParams]) -> t.ThreadCompactResponse:
        """Makes the context smaller. The history stays whole."""
        return cast(t.ThreadCompactResponse, await self.call("thread/compact", params))

    async def thread_compact_start(self, **params: Unpack[t.ThreadCompactStartParams]) -> t.ThreadCompactStartResponse:
        """Compacts by the thread's policy, and reports through notifications. It interrupts a turn that has another owner."""
        return cast(t.ThreadCompactStartResponse, await self.call("thread/compact/start", params))

    async def thread_compact_preview(self, **params: Unpack[t.ThreadCompactPreviewParams]) -> t.ThreadCompactPreviewResponse:
        """Says how full the context is and what a compaction would drop. It changes nothing."""
        return cast(t.ThreadCompactPreviewResponse, await self.call("thread/compact/preview", params))

    async def thread_audit(self, **params: Unpack[t.ThreadAuditParams]) -> t.ThreadAuditResponse:
        """Says what each compaction kept and dropped, by a heuristic."""
        return cast(t.ThreadAuditResponse, await self.call("thread/audit", params))

    async def thread_brief(self, **params: Unpack[t.ThreadBriefParams]) -> t.ThreadBriefResponse:
        """Gives the pins, the user's rules and the state of the work in a few kilobytes, for an agent that compacts its own context. It changes nothing."""
        return cast(t.ThreadBriefResponse, await self.call("thread/brief", params))

    async def thread_handover(self, **params: Unpack[t.ThreadHandoverParams]) -> t.ThreadHandoverResponse:
        """Writes up a thread for another agent to carry on. It changes nothing."""
        return cast(t.ThreadHandoverResponse, await self.call("thread/handover", params))

    async def thread_restore(self, **params: Unpack[t.ThreadRestoreParams]) -> t.ThreadStartResponse:
        """Creates a thread from a handover, and subscribes to it."""
        return cast(t.ThreadStartResponse, await self.call("thread/restore", params))

    async def item_search(self, **params: Unpack[t.ItemSearchParams]) -> t.ItemSearchResponse:
        """Finds items, best first."""
        return cast(t.ItemSearchResponse, await self.call("item/search", params))

    async def thread_search(self, **params: Unpack[t.ThreadSearchParams]) -> t.ThreadSearchResponse:
        """Finds threads by their messages."""
        return cast(t.ThreadSearchResponse, await self.call("thread/search", params))

    async def usage_read(self, **params: Unpack[t.UsageReadParams]) -> t.UsageReadResponse:
        """Sums the tokens of model calls. Each counts once: on a branch that was left too, and not again in a fork. Those of deleted and ephemeral threads are in no total."""
        return cast(t.UsageReadResponse, await self.call("usage/read", params))

    async def token_create(self, **params: Unpack[t.TokenCreateParams]) -> t.TokenCreateResponse:
        """Makes a token, and gives its secret."""
        return cast(t.TokenCreateResponse, await self.call("token/create", params))

    async def token_list(self, **params: Unpack[t.TokenListParams]) -> t.TokenListResponse:
        """Lists the tokens, without their secrets."""
        return cast(t.TokenListResponse, await self.call("token/list", params))

    async def token_revoke(self, **params: Unpack[t.TokenRevokeParams]) -> t.TokenRevokeResponse:
        """Ends a token, and closes its connections."""
        return cast(t.TokenRevokeResponse, await self.call("token/revoke", params))

    async def store_verify(self, **params: Unpack[t.StoreVerifyParams]) -> t.StoreVerifyResponse:
        """Checks every checksum and pointer in the store."""
        return cast(t.StoreVerifyResponse, await self.call("store/verify", params))

    async def store_metrics(self, **params: Unpack[t.StoreMetricsParams]) -> t.StoreMetricsResponse:
        """Gives what `GET /metrics` gives: the figures of this node since it started."""
        return cast(t.StoreMetricsResponse, await self.call("store/metrics", params))

    async def store_redact(self, **params: Unpack[t.StoreRedactParams]) -> t.StoreRedactResponse:
        """Removes a text from everywhere that it is stored, and from later imports."""
        return cast(t.StoreRedactResponse, await self.call("store/redact", params))

    async def store_vacuum(self, **params: Unpack[t.StoreVacuumParams]) -> t.StoreVacuumResponse:
        """Gives back the space of what was deleted or redacted, and erases its bytes."""
        return cast(t.StoreVacuumResponse, await self.call("store/vacuum", params))

    async def store_backup(self, **params: Unpack[t.StoreBackupParams]) -> t.StoreBackupResponse:
        """Reads the next block of a backup of the whole store."""
        return cast(t.StoreBackupResponse, await self.call("store/backup", params))

    async def store_restore(self, **params: Unpack[t.StoreRestoreParams]) -> t.StoreRestoreResponse:
        """Stores the next block of a backup."""
        return cast(t.StoreRestoreResponse, await self.call("store/restore", params))

    async def model_list(self, **params: Unpack[t.ModelListParams]) -> t.ModelListResponse:
        """Lists the model that this connection's turns would use."""
        return cast(t.ModelListResponse, await self.call("model/list", params))

    async def account_read(self, **params: Unpack[t.GetAccountParams]) -> t.GetAccountResponse:
        """Says that no account is needed."""
        return cast(t.GetAccountResponse, await self.call("account/read", params))

    async def config_read(self, **params: Unpack[t.ConfigReadParams]) -> t.ConfigReadResponse:
        """Gives this connection's model settings, never the key."""
        return cast(t.ConfigReadResponse, await self.call("config/read", params))

    async def config_requirements_read(self, **params: Unpack[t.ConfigRequirementsReadParams]) -> t.ConfigRequirementsReadResponse:
        """Says that no settings are imposed."""
        return cast(t.ConfigRequirementsReadResponse, await self.call("configRequirements/read", params))

    async def skills_list(self, **params: Unpack[t.SkillsListParams]) -> t.SkillsListResponse:
        """Says that the server has no skills."""
        return cast(t.SkillsListResponse, await self.call("skills/list", params))

    async def item_command_execution_request_approval(self, **params: Unpack[t.CommandExecutionRequestApprovalParams]) -> t.CommandExecutionRequestApprovalResponse:
        """Asks whether a command may run."""
        return cast(t.CommandExecutionRequestApprovalResponse, await self.call("item/commandExecution/requestApproval", params))

    async def item_file_change_request_approval(self, **params: Unpack[t.FileChangeRequestApprovalParams]) -> t.FileChangeRequestApprovalResponse:
        """Asks whether files may be changed."""
        return cast(t.FileChangeRequestApprovalResponse, await self.call("item/fileChange/requestApproval", params))

    async def item_permissions_request_approval(self, **params: Unpack[t.PermissionsRequestApprovalParams]) -> t.PermissionsRequestApprovalResponse:
        """Asks for more permissions."""
        return cast(t.PermissionsRequestApprovalResponse, await self.call("item/permissions/requestApproval", params))

    async def item_tool_request_user_input(self, **params: Unpack[t.ToolRequestUserInputParams]) -> t.ToolRequestUserInputResponse:
        """Puts questions to the user."""
        return cast(t.ToolRequestUserInputResponse, await self.call("item/tool/requestUserInput", params))

    async def mcp_server_elicitation_request(self, **params: Unpack[t.McpServerElicitationRequestParams]) -> t.McpServerElicitationRequestResponse:
        """Passes on an MCP server's request for input."""
        return cast(t.McpServerElicitationRequestResponse, await self.call("mcpServer/elicitation/request", params))

    async def item_tool_call(self, **params: Unpack[t.DynamicToolCallParams]) -> t.DynamicToolCallResponse:
        """Has a client run one of the thread's `dynamicTools`."""
        return cast(t.DynamicToolCallResponse, await self.call("item/tool/call", params))
