// Generated from threadle's JSON Schema by `cargo run -- app-server regenerate --out .`. Do not edit.

import type * as T from "./types.js";

/** Requests that a client sends. */
export interface ClientRequests {
  /** Opens the conversation. Every other request must follow it. */
  "initialize": { params: T.InitializeParams; result: T.InitializeResponse };
  /** Creates a thread, or finds the one with this `externalId`, and subscribes to it. */
  "thread/start": { params: T.ThreadStartParams; result: T.ThreadStartResponse };
  /** Subscribes to a thread, and returns its turns or replays the changes missed. */
  "thread/resume": { params: T.ThreadResumeParams; result: T.ThreadResumeResponse };
  /** Creates a thread that shares another's path up to a point, and subscribes to it. */
  "thread/fork": { params: T.ThreadForkParams; result: T.ThreadForkResponse };
  /** Reads a thread without subscribing to it. */
  "thread/read": { params: T.ThreadReadParams; result: T.ThreadReadResponse };
  /** Ends this connection's subscription to a thread. */
  "thread/unsubscribe": { params: T.ThreadUnsubscribeParams; result: T.ThreadUnsubscribeResponse };
  /** Lists stored threads. */
  "thread/list": { params: T.ThreadListParams; result: T.ThreadListResponse };
  /** Asks for `thread/updated` whenever a stored thread changes. */
  "thread/list/subscribe": { params: T.ThreadListSubscribeParams; result: T.ThreadListSubscribeResponse };
  /** Stops `thread/updated`. */
  "thread/list/unsubscribe": { params: T.ThreadListUnsubscribeParams; result: T.ThreadListUnsubscribeResponse };
  /** Lists the threads that are loaded, ephemeral ones too. */
  "thread/loaded/list": { params: T.ThreadLoadedListParams; result: T.ThreadLoadedListResponse };
  /** Lists the turns on a thread's path. */
  "thread/turns/list": { params: T.ThreadTurnsListParams; result: T.ThreadTurnsListResponse };
  /** Lists the items on a thread's path. */
  "thread/items/list": { params: T.ThreadItemsListParams; result: T.ThreadItemsListResponse };
  /** Lists the messages on a thread's path, whole and in the shape of a model's API. */
  "thread/messages/list": { params: T.ThreadMessagesListParams; result: T.ThreadMessagesListResponse };
  /** Gives a thread its title. */
  "thread/name/set": { params: T.ThreadSetNameParams; result: T.ThreadSetNameResponse };
  /** Changes a thread's `metadata`, `gitInfo` or project. */
  "thread/metadata/update": { params: T.ThreadMetadataUpdateParams; result: T.ThreadMetadataUpdateResponse };
  /** Changes a thread's settings from here on. */
  "thread/settings/update": { params: T.ThreadSettingsUpdateParams; result: T.ThreadSettingsUpdateResponse };
  /** Sets or changes a thread's goal. */
  "thread/goal/set": { params: T.ThreadGoalSetParams; result: T.ThreadGoalSetResponse };
  /** Reads a thread's goal. */
  "thread/goal/get": { params: T.ThreadGoalGetParams; result: T.ThreadGoalGetResponse };
  /** Removes a thread's goal. */
  "thread/goal/clear": { params: T.ThreadGoalClearParams; result: T.ThreadGoalClearResponse };
  /** Takes a thread out of the default list. It stays readable. */
  "thread/archive": { params: T.ThreadArchiveParams; result: T.ThreadArchiveResponse };
  /** Brings an archived thread back. */
  "thread/unarchive": { params: T.ThreadUnarchiveParams; result: T.ThreadUnarchiveResponse };
  /** Removes a thread for good. Its forks stay whole. */
  "thread/delete": { params: T.ThreadDeleteParams; result: T.ThreadDeleteResponse };
  /** Deletes the threads of an owner or of an age, with their sub-agents' threads. */
  "thread/prune": { params: T.ThreadPruneParams; result: T.ThreadPruneResponse };
  /** Stores a whole turn in one write. */
  "turn/record": { params: T.TurnRecordParams; result: T.TurnRecordResponse };
  /** Opens a turn for this connection to append to, or continues the last one. */
  "turn/open": { params: T.TurnOpenParams; result: T.TurnOpenResponse };
  /** Adds items to the open turn, or completes ones that are `inProgress`. */
  "item/append": { params: T.ItemAppendParams; result: T.ItemAppendResponse };
  /** Ends the open turn. */
  "turn/close": { params: T.TurnCloseParams; result: T.TurnCloseResponse };
  /** Adds messages to the context without showing them in the history. */
  "thread/inject_items": { params: T.ThreadInjectItemsParams; result: T.ThreadInjectItemsResponse };
  /** Gives what a model should be sent next, in the shape of its API. */
  "thread/context": { params: T.ThreadContextParams; result: T.ThreadContextResponse };
  /** Stores the user's message, and has an attached agent or the built-in runner answer. */
  "turn/start": { params: T.TurnStartParams; result: T.TurnStartResponse };
  /** Adds a user message to the running turn. */
  "turn/steer": { params: T.TurnSteerParams; result: T.TurnSteerResponse };
  /** Stops the running turn. Its items are kept. */
  "turn/interrupt": { params: T.TurnInterruptParams; result: T.TurnInterruptResponse };
  /** Offers this connection as an agent, which will be sent `turn/run`. */
  "agent/attach": { params: T.AgentAttachParams; result: T.AgentAttachResponse };
  /** Lists the attached agents. */
  "agent/list": { params: T.AgentListParams; result: T.AgentListResponse };
  /** Moves the head to before a turn. What follows stays, as a branch. */
  "thread/revert": { params: T.ThreadRevertParams; result: T.ThreadRevertResponse };
  /** Moves the head to any item of the thread, on a branch that it left too. */
  "thread/checkout": { params: T.ThreadCheckoutParams; result: T.ThreadCheckoutResponse };
  /** Asks to be sent `thread/changing` before a fork, revert, checkout or compaction. */
  "thread/guard": { params: T.ThreadGuardParams; result: T.ThreadGuardResponse };
  /** Stops `thread/changing`, as the end of the connection does. */
  "thread/unguard": { params: T.ThreadUnguardParams; result: T.ThreadUnguardResponse };
  /** Gives a thread's family of forks and its own branches. */
  "thread/tree": { params: T.ThreadTreeParams; result: T.ThreadTreeResponse };
  /** Reads an item on any branch, with its neighbours. */
  "item/read": { params: T.ItemReadParams; result: T.ItemReadResponse };
  /** Pins or labels an item. */
  "item/annotate": { params: T.ItemAnnotateParams; result: T.ItemAnnotateResponse };
  /** Removes a text, or an item's content, from every fork, preview, summary and index. */
  "item/redact": { params: T.ItemRedactParams; result: T.ItemRedactResponse };
  /** Applies a batch of dated events to the thread with an `externalId`. */
  "thread/import": { params: T.ThreadImportParams; result: T.ThreadImportResponse };
  /** Gives all that a thread holds, in pages of events. */
  "thread/export": { params: T.ThreadExportParams; result: T.ThreadExportResponse };
  /** Ties another tool's session to a thread, so that importing it makes no copy. The thread's `seq` stays as it is. */
  "thread/bind": { params: T.ThreadBindParams; result: T.ThreadBindResponse };
  /** Lists the sessions that are bound to a thread. */
  "thread/bindings/list": { params: T.ThreadBindingsListParams; result: T.ThreadBindingsListResponse };
  /** Makes the context smaller. The history stays whole. */
  "thread/compact": { params: T.ThreadCompactParams; result: T.ThreadCompactResponse };
  /** Compacts by the thread's policy, and reports through notifications. It interrupts a turn that has another owner. */
  "thread/compact/start": { params: T.ThreadCompactStartParams; result: T.ThreadCompactStartResponse };
  /** Says how full the context is and what a compaction would drop. It changes nothing. */
  "thread/compact/preview": { params: T.ThreadCompactPreviewParams; result: T.ThreadCompactPreviewResponse };
  /** Says what each compaction kept and dropped, by a heuristic. */
  "thread/audit": { params: T.ThreadAuditParams; result: T.ThreadAuditResponse };
  /** Gives the pins, the user's rules and the state of the work in a few kilobytes, for an agent that compacts its own context. It changes nothing. */
  "thread/brief": { params: T.ThreadBriefParams; result: T.ThreadBriefResponse };
  /** Writes up a thread for another agent to carry on. It changes nothing. */
  "thread/handover": { params: T.ThreadHandoverParams; result: T.ThreadHandoverResponse };
  /** Creates a thread from a handover, and subscribes to it. */
  "thread/restore": { params: T.ThreadRestoreParams; result: T.ThreadStartResponse };
  /** Finds items, best first. */
  "item/search": { params: T.ItemSearchParams; result: T.ItemSearchResponse };
  /** Finds threads by their messages. */
  "thread/search": { params: T.ThreadSearchParams; result: T.ThreadSearchResponse };
  /** Sums the tokens of model calls. Each counts once: on a branch that was left too, and not again in a fork. Those of deleted and ephemeral threads are in no total. */
  "usage/read": { params: T.UsageReadParams; result: T.UsageReadResponse };
  /** Makes a token, and gives its secret. */
  "token/create": { params: T.TokenCreateParams; result: T.TokenCreateResponse };
  /** Lists the tokens, without their secrets. */
  "token/list": { params: T.TokenListParams; result: T.TokenListResponse };
  /** Ends a token, and closes its connections. */
  "token/revoke": { params: T.TokenRevokeParams; result: T.TokenRevokeResponse };
  /** Checks every checksum and pointer in the store. */
  "store/verify": { params: T.StoreVerifyParams; result: T.StoreVerifyResponse };
  /** Gives what `GET /metrics` gives: the figures of this node since it started. */
  "store/metrics": { params: T.StoreMetricsParams; result: T.StoreMetricsResponse };
  /** Removes a text from everywhere that it is stored, and from later imports. */
  "store/redact": { params: T.StoreRedactParams; result: T.StoreRedactResponse };
  /** Gives back the space of what was deleted or redacted, and erases its bytes. */
  "store/vacuum": { params: T.StoreVacuumParams; result: T.StoreVacuumResponse };
  /** Reads the next block of a backup of the whole store. */
  "store/backup": { params: T.StoreBackupParams; result: T.StoreBackupResponse };
  /** Stores the next block of a backup. */
  "store/restore": { params: T.StoreRestoreParams; result: T.StoreRestoreResponse };
  /** Lists the model that this connection's turns would use. */
  "model/list": { params: T.ModelListParams; result: T.ModelListResponse };
  /** Says that no account is needed. */
  "account/read": { params: T.GetAccountParams; result: T.GetAccountResponse };
  /** Gives this connection's model settings, never the key. */
  "config/read": { params: T.ConfigReadParams; result: T.ConfigReadResponse };
  /** Says that no settings are imposed. */
  "configRequirements/read": { params: T.ConfigRequirementsReadParams; result: T.ConfigRequirementsReadResponse };
  /** Says that the server has no skills. */
  "skills/list": { params: T.SkillsListParams; result: T.SkillsListResponse };
  /** Asks whether a command may run. */
  "item/commandExecution/requestApproval": { params: T.CommandExecutionRequestApprovalParams; result: T.CommandExecutionRequestApprovalResponse };
  /** Asks whether files may be changed. */
  "item/fileChange/requestApproval": { params: T.FileChangeRequestApprovalParams; result: T.FileChangeRequestApprovalResponse };
  /** Asks for more permissions. */
  "item/permissions/requestApproval": { params: T.PermissionsRequestApprovalParams; result: T.PermissionsRequestApprovalResponse };
  /** Puts questions to the user. */
  "item/tool/requestUserInput": { params: T.ToolRequestUserInputParams; result: T.ToolRequestUserInputResponse };
  /** Passes on an MCP server's request for input. */
  "mcpServer/elicitation/request": { params: T.McpServerElicitationRequestParams; result: T.McpServerElicitationRequestResponse };
  /** Has a client run one of the thread's `dynamicTools`. */
  "item/tool/call": { params: T.DynamicToolCallParams; result: T.DynamicToolCallResponse };
}

/** Notifications that a client sends. */
export interface ClientNotifications {
  /** Ends the handshake. It may be left out. */
  "initialized": T.InitializedNotification;
  /** An item began. */
  "item/started": T.ItemStartedNotification;
  /** More of an agent message. */
  "item/agentMessage/delta": T.AgentMessageDeltaNotification;
  /** More of a plan. */
  "item/plan/delta": T.PlanDeltaNotification;
  /** A reasoning summary has a new part. */
  "item/reasoning/summaryPartAdded": T.ReasoningSummaryPartAddedNotification;
  /** More of a reasoning summary. */
  "item/reasoning/summaryTextDelta": T.ReasoningSummaryTextDeltaNotification;
  /** More of the reasoning itself. */
  "item/reasoning/textDelta": T.ReasoningTextDeltaNotification;
  /** More of a command's output. */
  "item/commandExecution/outputDelta": T.CommandExecutionOutputDeltaNotification;
  /** The agent typed into a running command. */
  "item/commandExecution/terminalInteraction": T.TerminalInteractionNotification;
  /** More output from editing files. */
  "item/fileChange/outputDelta": T.FileChangeOutputDeltaNotification;
  /** The edits of a file change grew. */
  "item/fileChange/patchUpdated": T.FileChangePatchUpdatedNotification;
  /** An MCP call made progress. */
  "item/mcpToolCall/progress": T.McpToolCallProgressNotification;
  /** The sum of a turn's edits changed. */
  "turn/diff/updated": T.TurnDiffUpdatedNotification;
  /** The agent's list of steps changed. */
  "turn/plan/updated": T.TurnPlanUpdatedNotification;
}

/** Requests that the server sends. */
export interface ServerRequests {
  /** Asks an agent for a turn. It records with `item/append`, and ends with `turn/close`. */
  "turn/run": { params: T.TurnRunParams; result: T.AgentResponse };
  /** Tells an agent that the user added a message to its turn. */
  "turn/steer": { params: T.AgentSteerParams; result: T.AgentResponse };
  /** Tells an agent that its turn was interrupted. */
  "turn/interrupt": { params: T.AgentInterruptParams; result: T.AgentResponse };
  /** Asks a guard whether a fork, revert, checkout or compaction may go ahead. */
  "thread/changing": { params: T.ThreadChangingParams; result: T.ThreadChangingResponse };
  /** Asks whether a command may run. */
  "item/commandExecution/requestApproval": { params: T.CommandExecutionRequestApprovalParams; result: T.CommandExecutionRequestApprovalResponse };
  /** Asks whether files may be changed. */
  "item/fileChange/requestApproval": { params: T.FileChangeRequestApprovalParams; result: T.FileChangeRequestApprovalResponse };
  /** Asks for more permissions. */
  "item/permissions/requestApproval": { params: T.PermissionsRequestApprovalParams; result: T.PermissionsRequestApprovalResponse };
  /** Puts questions to the user. */
  "item/tool/requestUserInput": { params: T.ToolRequestUserInputParams; result: T.ToolRequestUserInputResponse };
  /** Passes on an MCP server's request for input. */
  "mcpServer/elicitation/request": { params: T.McpServerElicitationRequestParams; result: T.McpServerElicitationRequestResponse };
  /** Has a client run one of the thread's `dynamicTools`. */
  "item/tool/call": { params: T.DynamicToolCallParams; result: T.DynamicToolCallResponse };
}

/** Notifications that the server sends. */
export interface ServerNotifications {
  /** A thread was created. */
  "thread/started": T.ThreadStartedNotification;
  /** A stored thread changed. Only after `thread/list/subscribe`. */
  "thread/updated": T.ThreadUpdatedNotification;
  /** A thread was loaded or unloaded, or its turn began, waits or ended. */
  "thread/status/changed": T.ThreadStatusChangedNotification;
  /** A thread got a title. */
  "thread/name/updated": T.ThreadNameUpdatedNotification;
  /** A thread's `metadata`, `gitInfo` or project changed. */
  "thread/metadata/updated": T.ThreadMetadataUpdatedNotification;
  /** A thread's settings changed. */
  "thread/settings/updated": T.ThreadSettingsUpdatedNotification;
  /** A thread's goal was set or changed. */
  "thread/goal/updated": T.ThreadGoalUpdatedNotification;
  /** A thread's goal was removed. */
  "thread/goal/cleared": T.ThreadGoalClearedNotification;
  /** Messages were added to a thread's context alone. */
  "thread/items/injected": T.ThreadItemsInjectedNotification;
  /** A thread's head moved back to before a turn. Read its latest turns again. */
  "thread/reverted": T.ThreadRevertedNotification;
  /** A thread's head moved to another item. Read its latest turns again. */
  "thread/checkedOut": T.ThreadCheckedOutNotification;
  /** A fork or a branch came or went. */
  "thread/tree/changed": T.ThreadTreeChangedNotification;
  /** A thread was archived. */
  "thread/archived": T.ThreadArchivedNotification;
  /** A thread was brought back from the archive. */
  "thread/unarchived": T.ThreadUnarchivedNotification;
  /** A thread was deleted. */
  "thread/deleted": T.ThreadDeletedNotification;
  /** A thread was unloaded. An ephemeral one is gone. */
  "thread/closed": T.ThreadClosedNotification;
  /** A model call's usage was reported. */
  "thread/tokenUsage/updated": T.ThreadTokenUsageUpdatedNotification;
  /** A turn was opened. */
  "turn/started": T.TurnStartedNotification;
  /** A turn ended, in any way. */
  "turn/completed": T.TurnCompletedNotification;
  /** An item was stored in its final form. */
  "item/completed": T.ItemCompletedNotification;
  /** An item's pin or label changed. */
  "item/annotated": T.ItemAnnotatedNotification;
  /** Content was removed from an item. */
  "item/redacted": T.ItemRedactedNotification;
  /** A text was removed from a thread. Drop what was read of it, and read it again. */
  "thread/redacted": T.ThreadRedactedNotification;
  /** A request from the server needs no answer any more. */
  "serverRequest/resolved": T.ServerRequestResolvedNotification;
  /** A search of this connection is waiting for the index. Needs `extendedItems`. */
  "search/progress": T.SearchProgressNotification;
  /** A turn met an error. */
  "error": T.ErrorNotification;
  /** Something went wrong that no reply could report. */
  "warning": T.WarningNotification;
  /** An item began. */
  "item/started": T.ItemStartedNotification;
  /** More of an agent message. */
  "item/agentMessage/delta": T.AgentMessageDeltaNotification;
  /** More of a plan. */
  "item/plan/delta": T.PlanDeltaNotification;
  /** A reasoning summary has a new part. */
  "item/reasoning/summaryPartAdded": T.ReasoningSummaryPartAddedNotification;
  /** More of a reasoning summary. */
  "item/reasoning/summaryTextDelta": T.ReasoningSummaryTextDeltaNotification;
  /** More of the reasoning itself. */
  "item/reasoning/textDelta": T.ReasoningTextDeltaNotification;
  /** More of a command's output. */
  "item/commandExecution/outputDelta": T.CommandExecutionOutputDeltaNotification;
  /** The agent typed into a running command. */
  "item/commandExecution/terminalInteraction": T.TerminalInteractionNotification;
  /** More output from editing files. */
  "item/fileChange/outputDelta": T.FileChangeOutputDeltaNotification;
  /** The edits of a file change grew. */
  "item/fileChange/patchUpdated": T.FileChangePatchUpdatedNotification;
  /** An MCP call made progress. */
  "item/mcpToolCall/progress": T.McpToolCallProgressNotification;
  /** The sum of a turn's edits changed. */
  "turn/diff/updated": T.TurnDiffUpdatedNotification;
  /** The agent's list of steps changed. */
  "turn/plan/updated": T.TurnPlanUpdatedNotification;
}
