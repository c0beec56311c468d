# Generated from threadle's JSON Schema by `cargo run -- app-server regenerate --out .`. Do not edit.
"""The types of threadle's protocol."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, Union


class Agent(TypedDict):
    """A connection's offer to answer turns."""
    name: "str"
    """The name that threads pick it by."""
    threadId: "ThreadId | None"
    """The only thread that it answers."""
    cwd: "str | None"
    """The folder whose threads it answers."""


class AgentAttachParams(TypedDict):
    """Params of `agent/attach`."""
    name: "str"
    """The name that threads pick the agent by."""
    threadId: NotRequired["ThreadId | None"]
    """Answer this thread only."""
    cwd: NotRequired["str | None"]
    """Answer only the threads that work in this folder, or below it."""


class AgentAttachResponse(TypedDict):
    """Result of `agent/attach`."""
    agent: "Agent"
    """The offer, as `agent/list` shows it."""


class AgentInterruptParams(TypedDict):
    """Params of `turn/interrupt`, as an agent is told of it."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn to stop working on."""


class AgentListParams(TypedDict):
    """Params of `agent/list`."""


class AgentListResponse(TypedDict):
    """Result of `agent/list`."""
    data: "list[Agent]"
    """The attached agents."""


class AgentMessageDeltaNotification(TypedDict):
    """Params of `item/agentMessage/delta`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    delta: "str"
    """Text to add to the message."""


class AgentMessageInput(TypedDict):
    """What the agent said."""
    type: "Literal['agentMessage']"
    id: NotRequired["ItemId"]
    text: "str"
    """The message, as Markdown."""
    phase: NotRequired["MessagePhase | None"]
    """Whether this is the answer or a remark on the way."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class AgentMessageItem(TypedDict):
    """What the agent said."""
    type: "Literal['agentMessage']"
    id: "ItemId"
    text: "str"
    """The message, as Markdown."""
    phase: NotRequired["MessagePhase | None"]
    """Whether this is the answer or a remark on the way."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class AgentResponse(TypedDict):
    """An agent's acknowledgement. It sends this at once, and then does the work."""


class AgentSteerParams(TypedDict):
    """Params of `turn/steer`, as an agent is told of it."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The running turn."""
    expectedTurnId: "TurnId"
    """The same as `turnId`."""
    input: "list[UserInput]"
    """The user's message, which is already stored."""


ApprovalDecision: TypeAlias = Union["Literal['accept']", "Literal['acceptForSession']", "Literal['decline']", "Literal['cancel']", "dict[str, Any]"]
"""The answer to a request for approval."""


class Binding(TypedDict):
    """A tool's session that was written from a thread, or that a client drives for it.  `thread/import` with the `externalId` `TOOL:SESSION` adds to that thread, and makes no other."""
    tool: "str"
    """The tool, such as `claude-code`."""
    sessionId: "str"
    """The tool's own id for the session."""
    driven: NotRequired["bool"]
    """Whether a client records the session's turns as they happen, so that it is never imported."""
    seq: NotRequired["int | None"]
    """The thread's `seq` that the session has been brought up to."""
    path: NotRequired["str | None"]
    """The file that holds the session. The server never opens it."""
    seeds: NotRequired["list[Seed]"]
    """The history that was written into the session: one seed for each version of its file, the oldest first."""
    boundAtMs: NotRequired["int"]
    """When it was last bound, in Unix milliseconds. The server sets it."""


class BranchPoint(TypedDict):
    """The item after which two paths part."""
    turnId: "TurnId"
    """The turn."""
    itemId: "ItemId"
    """The item."""


class BranchSummaryInput(TypedDict):
    """What happened on a branch that the thread left."""
    type: "Literal['branchSummary']"
    id: NotRequired["ItemId"]
    summary: "str"
    """The summary."""
    fromItemId: "ItemId"
    """The last item of that branch."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class BranchSummaryItem(TypedDict):
    """What happened on a branch that the thread left."""
    type: "Literal['branchSummary']"
    id: "ItemId"
    summary: "str"
    """The summary."""
    fromItemId: "ItemId"
    """The last item of that branch."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


BranchSummaryRequest: TypeAlias = Union["str", "bool"]
"""What to tell the model of a path that is left behind."""


class ClientInfo(TypedDict):
    """A client's identity."""
    name: "str"
    """Its name, which becomes the `originator` of the threads that it starts."""
    title: NotRequired["str | None"]
    """Its name for people."""
    version: "str"
    """Its version."""


class CollabAgentToolCallInput(TypedDict):
    """A call that starts or addresses another agent."""
    type: "Literal['collabAgentToolCall']"
    id: NotRequired["ItemId"]
    tool: "str"
    """The operation, such as `spawnAgent`, `sendInput` or `wait`."""
    status: NotRequired["ItemStatus"]
    """How far it has got."""
    senderThreadId: "str"
    """The calling thread."""
    receiverThreadIds: NotRequired["list[str]"]
    """The threads addressed."""
    prompt: NotRequired["str | None"]
    """What they were told."""
    model: NotRequired["str | None"]
    """The model asked for."""
    agentsStates: NotRequired["dict[str, Any]"]
    """Each receiver's last known `{status, message}`, by thread id."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class CollabAgentToolCallItem(TypedDict):
    """A call that starts or addresses another agent."""
    type: "Literal['collabAgentToolCall']"
    id: "ItemId"
    tool: "str"
    """The operation, such as `spawnAgent`, `sendInput` or `wait`."""
    status: "ItemStatus"
    """How far it has got."""
    senderThreadId: "str"
    """The calling thread."""
    receiverThreadIds: "list[str]"
    """The threads addressed."""
    prompt: NotRequired["str | None"]
    """What they were told."""
    model: NotRequired["str | None"]
    """The model asked for."""
    agentsStates: "dict[str, Any]"
    """Each receiver's last known `{status, message}`, by thread id."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class CommandExecutionInput(TypedDict):
    """A shell command and its output."""
    type: "Literal['commandExecution']"
    id: NotRequired["ItemId"]
    command: "str"
    """The command line."""
    cwd: NotRequired["str"]
    """The folder that it ran in."""
    status: NotRequired["ItemStatus"]
    """How far it has got."""
    commandActions: NotRequired["list[Any]"]
    """What the command does, as its harness understood it."""
    aggregatedOutput: NotRequired["str | None"]
    """Standard output and standard error, interleaved."""
    exitCode: NotRequired["int | None"]
    """The exit code."""
    durationMs: NotRequired["int | None"]
    """How long it ran."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class CommandExecutionItem(TypedDict):
    """A shell command and its output."""
    type: "Literal['commandExecution']"
    id: "ItemId"
    command: "str"
    """The command line."""
    cwd: "str"
    """The folder that it ran in."""
    status: "ItemStatus"
    """How far it has got."""
    commandActions: "list[Any]"
    """What the command does, as its harness understood it."""
    aggregatedOutput: NotRequired["str | None"]
    """Standard output and standard error, interleaved."""
    exitCode: NotRequired["int | None"]
    """The exit code."""
    durationMs: NotRequired["int | None"]
    """How long it ran."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class CommandExecutionOutputDeltaNotification(TypedDict):
    """Params of `item/commandExecution/outputDelta`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    delta: "str"
    """Text to add to the output."""


class CommandExecutionRequestApprovalParams(TypedDict):
    """Params of `item/commandExecution/requestApproval`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    itemId: "ItemId"
    """The `commandExecution` item."""
    startedAtMs: NotRequired["int | None"]
    """When the agent asked, in Unix milliseconds."""
    command: NotRequired["str | None"]
    """The command."""
    cwd: NotRequired["str | None"]
    """The folder that it would run in."""
    reason: NotRequired["str | None"]
    """Why it needs approval."""


class CommandExecutionRequestApprovalResponse(TypedDict):
    """Result of `item/commandExecution/requestApproval`."""
    decision: "ApprovalDecision"
    """The user's answer."""


class CompactionAudit(TypedDict):
    """What one compaction kept and dropped."""
    itemId: "ItemId"
    """Its `contextCompaction` item."""
    strategy: "CompactionStrategy | None"
    """How its summary was made."""
    tokensBefore: "int | None"
    """The size of the context before it, if threadle made it."""
    tokensAfter: "int | None"
    """The size after it."""
    facts: "list[Fact]"
    """What the context held before it, oldest first."""


class CompactionPolicy(TypedDict):
    """When and how a thread's context is compacted."""
    contextWindow: NotRequired["int | None"]
    """The model's window, in tokens. With none known, nothing is automatic."""
    reserveTokens: NotRequired["int | None"]
    """The room to leave free. Default: 16,384 or a quarter of the window, whichever is less."""
    keepRecentTokens: NotRequired["int | None"]
    """The tail to keep word for word. Default: 20,000 or half the target, whichever is less."""
    targetTokens: NotRequired["int | None"]
    """The size to compact to. Default: half the window."""
    overheadTokens: NotRequired["int | None"]
    """Tokens that each request carries beside the context, such as tool definitions."""
    strategy: NotRequired["CompactionStrategy | None"]
    """How the summary is made. Default: `extractive`."""
    auto: NotRequired["bool | None"]
    """Whether to compact when the context passes `contextWindow - reserveTokens`. Default: true."""
    prompt: NotRequired["str | None"]
    """For the strategy `model`, a prompt in place of the standard one."""


CompactionStrategy: TypeAlias = Union["Literal['extractive']", "Literal['model']", "Literal['provided']"]
"""How a compaction's summary is made."""


class Config(TypedDict):
    """The settings that apply to a connection, under the keys of Codex's `config.toml`."""
    model: "str | None"
    """The built-in runner's model."""
    model_context_window: "int | None"
    """The default window for automatic compaction, in tokens."""


class ConfigReadParams(TypedDict):
    """Params of `config/read`."""


class ConfigReadResponse(TypedDict):
    """Result of `config/read`."""
    config: "Config"
    """The settings that apply to this connection."""
    origins: "dict[str, Any]"
    """Always empty."""


class ConfigRequirementsReadParams(TypedDict):
    """Params of `configRequirements/read`."""


class ConfigRequirementsReadResponse(TypedDict):
    """Result of `configRequirements/read`."""
    requirements: "Any"
    """Always null: threadle imposes none."""


class ContextCompactionInput(TypedDict):
    """The point where the context was compacted. The history before it stays readable."""
    type: "Literal['contextCompaction']"
    id: NotRequired["ItemId"]
    summary: NotRequired["str | None"]
    """What stands in the context for the items that left it."""
    strategy: NotRequired["CompactionStrategy | None"]
    """How the summary was made."""
    firstKeptItemId: NotRequired["ItemId | None"]
    """The first item of the tail that stayed in the context."""
    opaque: NotRequired["OpaqueContent | None"]
    """A summary that its provider encrypted."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ContextCompactionItem(TypedDict):
    """The point where the context was compacted. The history before it stays readable."""
    type: "Literal['contextCompaction']"
    id: "ItemId"
    summary: NotRequired["str | None"]
    """What stands in the context for the items that left it."""
    strategy: NotRequired["CompactionStrategy | None"]
    """How the summary was made."""
    firstKeptItemId: NotRequired["ItemId | None"]
    """The first item of the tail that stayed in the context."""
    opaque: NotRequired["OpaqueContent | None"]
    """A summary that its provider encrypted."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class CustomInput(TypedDict):
    """An extension's own state, which branches with the thread."""
    type: "Literal['custom']"
    id: NotRequired["ItemId"]
    kind: "str"
    """The extension's name for this sort of item."""
    data: NotRequired["Any"]
    """Any JSON value."""
    inContext: NotRequired["bool | None"]
    """Whether the model is shown it. Default: false."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class CustomItem(TypedDict):
    """An extension's own state, which branches with the thread."""
    type: "Literal['custom']"
    id: "ItemId"
    kind: "str"
    """The extension's name for this sort of item."""
    data: "Any"
    """Any JSON value."""
    inContext: NotRequired["bool | None"]
    """Whether the model is shown it. Default: false."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


CwdFilter: TypeAlias = Union["str", "list[str]"]
"""One working folder, or any of several."""


class DynamicToolCallInput(TypedDict):
    """A call to a tool that the client defines."""
    type: "Literal['dynamicToolCall']"
    id: NotRequired["ItemId"]
    namespace: NotRequired["str | None"]
    """The group that the tool belongs to."""
    tool: "str"
    """The tool's name."""
    arguments: NotRequired["Any"]
    """The arguments."""
    status: NotRequired["ItemStatus"]
    """How far it has got."""
    contentItems: NotRequired["list[ToolOutput] | None"]
    """The tool's answer."""
    success: NotRequired["bool | None"]
    """Whether the tool reported success."""
    durationMs: NotRequired["int | None"]
    """How long it ran."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class DynamicToolCallItem(TypedDict):
    """A call to a tool that the client defines."""
    type: "Literal['dynamicToolCall']"
    id: "ItemId"
    namespace: NotRequired["str | None"]
    """The group that the tool belongs to."""
    tool: "str"
    """The tool's name."""
    arguments: "Any"
    """The arguments."""
    status: "ItemStatus"
    """How far it has got."""
    contentItems: NotRequired["list[ToolOutput] | None"]
    """The tool's answer."""
    success: NotRequired["bool | None"]
    """Whether the tool reported success."""
    durationMs: NotRequired["int | None"]
    """How long it ran."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class DynamicToolCallParams(TypedDict):
    """Params of `item/tool/call`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    callId: "ItemId"
    """The `dynamicToolCall` item."""
    namespace: NotRequired["str | None"]
    """The tool's namespace."""
    tool: "str"
    """The tool's name."""
    arguments: "Any"
    """Its arguments."""


class DynamicToolCallResponse(TypedDict):
    """Result of `item/tool/call`."""
    contentItems: "list[ToolOutput]"
    """What the tool returned."""
    success: "bool"
    """Whether it worked."""


class EnteredReviewModeInput(TypedDict):
    """The start of a review."""
    type: "Literal['enteredReviewMode']"
    id: NotRequired["ItemId"]
    review: "str"
    """What is under review."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class EnteredReviewModeItem(TypedDict):
    """The start of a review."""
    type: "Literal['enteredReviewMode']"
    id: "ItemId"
    review: "str"
    """What is under review."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ErrorData(TypedDict):
    """The cause of an error, for programs. A `conflict` over `expectedSeq` adds the thread's `seq`, `cannotCompact` adds `leastTokens`, `damaged` adds `cause`, `vetoed` adds `reason`, and `busy` over a token's rate adds `retryAfterMs`."""
    kind: "ErrorKind"
    """The cause."""


ErrorKind: TypeAlias = Union["Literal['parseError']", "Literal['invalidRequest']", "Literal['methodNotFound']", "Literal['invalidParams']", "Literal['notInitialized']", "Literal['notFound']", "Literal['conflict']", "Literal['tooLarge']", "Literal['busy']", "Literal['archived']", "Literal['forbidden']", "Literal['noAgent']", "Literal['modelUnavailable']", "Literal['modelFailed']", "Literal['cannotCompact']", "Literal['storageFull']", "Literal['storage']", "Literal['damaged']", "Literal['vetoed']", "Literal['internal']"]
"""The cause of an error, for programs. Later versions may add kinds."""


class ErrorNotification(TypedDict):
    """Params of `error`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    error: "TurnError"
    """What went wrong."""
    willRetry: "bool"
    """Whether the turn goes on with another try."""


class ExitedReviewModeInput(TypedDict):
    """The end of a review."""
    type: "Literal['exitedReviewMode']"
    id: NotRequired["ItemId"]
    review: "str"
    """The findings."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ExitedReviewModeItem(TypedDict):
    """The end of a review."""
    type: "Literal['exitedReviewMode']"
    id: "ItemId"
    review: "str"
    """The findings."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class Fact(TypedDict):
    """Something that an agent may need to know later."""
    kind: "FactKind"
    """What sort of thing it is."""
    text: "str"
    """The sentence, path or command."""
    itemId: "ItemId"
    """The item that it comes from."""
    verdict: "Verdict"
    """Whether the context still has it."""


FactKind: TypeAlias = Union["Literal['constraint']", "Literal['statement']", "Literal['decision']", "Literal['file']", "Literal['command']"]
"""The sorts of fact. Later versions may add some."""


class FileChangeInput(TypedDict):
    """Edits to files."""
    type: "Literal['fileChange']"
    id: NotRequired["ItemId"]
    changes: "list[FileUpdateChange]"
    """One change a file."""
    status: NotRequired["ItemStatus"]
    """How far it has got."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class FileChangeItem(TypedDict):
    """Edits to files."""
    type: "Literal['fileChange']"
    id: "ItemId"
    changes: "list[FileUpdateChange]"
    """One change a file."""
    status: "ItemStatus"
    """How far it has got."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class FileChangeOutputDeltaNotification(TypedDict):
    """Params of `item/fileChange/outputDelta`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    delta: "str"
    """Text to add to the output."""


class FileChangePatchUpdatedNotification(TypedDict):
    """Params of `item/fileChange/patchUpdated`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    changes: "list[FileUpdateChange]"
    """The edits so far."""


class FileChangeRequestApprovalParams(TypedDict):
    """Params of `item/fileChange/requestApproval`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    itemId: "ItemId"
    """The `fileChange` item."""
    startedAtMs: NotRequired["int | None"]
    """When the agent asked, in Unix milliseconds."""
    reason: NotRequired["str | None"]
    """Why it needs approval."""
    grantRoot: NotRequired["str | None"]
    """A folder that the agent would like to write in from now on."""


class FileChangeRequestApprovalResponse(TypedDict):
    """Result of `item/fileChange/requestApproval`."""
    decision: "ApprovalDecision"
    """The user's answer."""


class FileUpdateChange(TypedDict):
    """An edit to one file."""
    path: "str"
    """The file."""
    kind: "PatchChangeKind"
    """What happened to it."""
    diff: "str"
    """A unified diff, or the content of a new file."""


class ForkSource(TypedDict):
    """Where an imported fork leaves its source."""
    externalId: "str"
    """The source's `externalId`."""
    lastItemId: "ItemId"
    """The last item that the fork inherits, on any of the source's branches."""


Format: TypeAlias = Union["Literal['items']", "Literal['openaiResponses']", "Literal['openaiChat']", "Literal['anthropic']"]
"""The shape that messages are written or read in."""


class FunctionCallOutputInput(TypedDict):
    """A tool's output that belongs to no recorded call."""
    type: "Literal['functionCallOutput']"
    id: NotRequired["ItemId"]
    name: "str"
    """The tool's name."""
    namespace: NotRequired["str | None"]
    """The group that the tool belongs to."""
    output: "Any"
    """A text, or a list of Responses API content parts."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class FunctionCallOutputItem(TypedDict):
    """A tool's output that belongs to no recorded call."""
    type: "Literal['functionCallOutput']"
    id: "ItemId"
    name: "str"
    """The tool's name."""
    namespace: NotRequired["str | None"]
    """The group that the tool belongs to."""
    output: "Any"
    """A text, or a list of Responses API content parts."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class GetAccountParams(TypedDict):
    """Params of `account/read`."""


class GetAccountResponse(TypedDict):
    """Result of `account/read`."""
    account: "Any"
    """Always null: threadle has no accounts."""
    requiresOpenaiAuth: "bool"
    """Always false."""


class GitInfo(TypedDict):
    """The state of a git repository."""
    sha: NotRequired["str | None"]
    """The commit."""
    branch: NotRequired["str | None"]
    """The branch."""
    originUrl: NotRequired["str | None"]
    """The remote's address."""


class GitInfoUpdate(TypedDict):
    """Changes to a thread's `gitInfo`. Null clears a field; one that is left out stays."""
    sha: NotRequired["str | None"]
    """The commit."""
    branch: NotRequired["str | None"]
    """The branch."""
    originUrl: NotRequired["str | None"]
    """The remote's address."""


class Handover(TypedDict):
    """What another agent needs in order to carry on. Likely secrets are masked. Lists are oldest first."""
    version: "int"
    """The version of this format."""
    threadId: NotRequired["ThreadId | None"]
    """The thread that it was made from, where its item ids can be read."""
    name: NotRequired["str | None"]
    """That thread's name."""
    cwd: NotRequired["str | None"]
    """Its working folder."""
    goal: NotRequired["str | None"]
    """Its goal."""
    objective: "str"
    """The first user message that gives a task."""
    instructions: NotRequired["str | None"]
    """The thread's developer instructions."""
    summaries: NotRequired["list[HandoverNote]"]
    """Summaries by a model, a caller or another tool."""
    constraints: NotRequired["list[HandoverNote]"]
    """Pinned items, and then the user's rules and other statements, word for word."""
    decisions: NotRequired["list[HandoverDecision]"]
    """The agent's choices, and the user's answers with what they answered."""
    progress: NotRequired["list[HandoverNote]"]
    """What the agent reported after changing files, and its commits."""
    files: NotRequired["list[HandoverFile]"]
    """The files that tool calls changed."""
    validation: NotRequired["list[HandoverValidation]"]
    """What was checked, and what was only claimed."""
    nextSteps: NotRequired["list[HandoverNote]"]
    """The unfinished steps of the agent's plan."""
    openQuestions: NotRequired["list[HandoverNote]"]
    """What is unsettled."""
    memoryCandidates: NotRequired["list[HandoverNote]"]
    """Rules of the user's that may belong in a durable instruction file."""
    lastRequest: NotRequired["HandoverNote | None"]
    """The last user message, unless it is the first."""
    lastReply: NotRequired["HandoverNote | None"]
    """The agent's last message since then."""
    resumePrompt: NotRequired["str"]
    """What to tell the receiver."""
    pinned: NotRequired["int"]
    """How many of the `constraints`, from the first on, are pinned items."""
    rules: NotRequired["list[HandoverNote]"]
    """Those of the `constraints` that are standing rules, or that change one."""
    requests: NotRequired["list[HandoverNote]"]
    """The user's earlier requests and questions, word for word. They may be done."""
    workingSet: NotRequired["list[HandoverWorkingFile]"]
    """The files that were read, and the symbols that were touched in them and in the changed ones."""
    underWay: NotRequired["list[HandoverNote]"]
    """The step in progress, commands with no result, and the error being chased."""


HandoverContent: TypeAlias = Union["str", "Handover"]
"""A handover in either form."""


class HandoverDecision(TypedDict):
    """A choice that was made."""
    text: "str"
    """The sentence that announced it."""
    rejected: NotRequired["list[str]"]
    """The options that the sentence turns down."""
    itemId: NotRequired["ItemId | None"]
    """The item that it comes from."""


class HandoverFile(TypedDict):
    """A file that a tool call changed."""
    path: "str"
    """The path, as the call gave it."""
    deleted: NotRequired["bool"]
    """Whether the last change deleted it."""
    itemId: NotRequired["ItemId | None"]
    """The last call that changed it."""


HandoverFormat: TypeAlias = Union["Literal['markdown']", "Literal['json']"]
"""The forms of a handover."""


class HandoverNote(TypedDict):
    """A line of a handover."""
    text: "str"
    """The text."""
    itemId: NotRequired["ItemId | None"]
    """The item that it comes from."""


class HandoverValidation(TypedDict):
    """A command's last run, or a claim of the agent's that no run bears out."""
    claim: "str"
    """The claim, or the line of the command's output that says how it went."""
    command: NotRequired["str | None"]
    """The command."""
    exitCode: NotRequired["int | None"]
    """Its exit code, if that was recorded and no later command hid it."""
    status: "ValidationStatus"
    """What the record shows."""
    stale: NotRequired["bool"]
    """Whether files were changed after the run."""
    itemId: NotRequired["ItemId | None"]
    """The call, or the message with the claim."""


class HandoverWorkingFile(TypedDict):
    """A file that the agent worked with."""
    path: NotRequired["str | None"]
    """The path, relative to `cwd` if it lies there. Null for names that belong to no known file."""
    changed: NotRequired["bool"]
    """Whether it was changed, and not only read."""
    symbols: NotRequired["list[str]"]
    """The names that were used, the most and the most lately used first."""
    itemId: NotRequired["ItemId | None"]
    """The last call that changed it, or else that read it."""


HistoryMode: TypeAlias = Union["Literal['paginated']"]
"""How a thread's history is read."""


class HookPromptFragment(TypedDict):
    """One piece of a hook prompt."""
    text: "str"
    """The text."""
    hookRunId: "str"
    """What produced it."""


class HookPromptInput(TypedDict):
    """Text that the harness, not the user, put before the model."""
    type: "Literal['hookPrompt']"
    id: NotRequired["ItemId"]
    fragments: "list[HookPromptFragment]"
    """The pieces of text, in order."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class HookPromptItem(TypedDict):
    """Text that the harness, not the user, put before the model."""
    type: "Literal['hookPrompt']"
    id: "ItemId"
    fragments: "list[HookPromptFragment]"
    """The pieces of text, in order."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ImageGenerationInput(TypedDict):
    """An image that the agent had made."""
    type: "Literal['imageGeneration']"
    id: NotRequired["ItemId"]
    status: NotRequired["str"]
    """How far it has got, in the provider's words."""
    revisedPrompt: NotRequired["str | None"]
    """The prompt that the provider used."""
    result: NotRequired["str | None"]
    """The image, in base64."""
    fileId: NotRequired["str | None"]
    """The image, as a file at the provider."""
    savedPath: NotRequired["str | None"]
    """Where it was saved."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ImageGenerationItem(TypedDict):
    """An image that the agent had made."""
    type: "Literal['imageGeneration']"
    id: "ItemId"
    status: "str"
    """How far it has got, in the provider's words."""
    revisedPrompt: NotRequired["str | None"]
    """The prompt that the provider used."""
    result: NotRequired["str | None"]
    """The image, in base64."""
    fileId: NotRequired["str | None"]
    """The image, as a file at the provider."""
    savedPath: NotRequired["str | None"]
    """Where it was saved."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ImageViewInput(TypedDict):
    """An image that the agent looked at."""
    type: "Literal['imageView']"
    id: NotRequired["ItemId"]
    path: "str"
    """The image's file."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ImageViewItem(TypedDict):
    """An image that the agent looked at."""
    type: "Literal['imageView']"
    id: "ItemId"
    path: "str"
    """The image's file."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class InitializeCapabilities(TypedDict):
    """What a client wants of its connection."""
    extendedItems: NotRequired["bool | None"]
    """See and write the item types that Codex lacks: `custom`, `branchSummary` and unknown ones."""
    optOutNotificationMethods: NotRequired["list[str] | None"]
    """Notifications not to send, by exact name."""
    strictParams: NotRequired["bool | None"]
    """Make a member of any request's params an error if the method does not know it."""


class InitializeParams(TypedDict):
    """Params of `initialize`."""
    clientInfo: "ClientInfo"
    """Who is calling."""
    capabilities: NotRequired["InitializeCapabilities | None"]
    """What the client wants of this connection."""


class InitializeResponse(TypedDict):
    """Result of `initialize`."""
    userAgent: "str"
    """`threadle/`, then the version of Codex whose protocol the server tracks."""
    threadleVersion: "str"
    """The server's own version."""
    codexHome: "str"
    """The data folder."""
    platformFamily: "str"
    """The family of the server's system, such as `unix`."""
    platformOs: "str"
    """The server's system, such as `linux`."""
    token: NotRequired["TokenInfo | None"]
    """What this connection's token allows. There is none where it may do everything."""


class InitializedNotification(TypedDict):
    """Params of `initialized`."""


class ItemAnchorItem(TypedDict):
    """Just past this item, in the page's direction. If the thread has left the item's branch, the page runs along that branch, and the next page needs an anchor too."""
    type: "Literal['item']"
    itemId: "ItemId"
    """The item."""
    turnId: NotRequired["TurnId | None"]
    """Its turn, where the id alone is ambiguous."""


ItemAnchor: TypeAlias = Union[ItemAnchorItem]
"""A place in a thread, for a page to start at."""


class ItemAnnotateParams(TypedDict):
    """Params of `item/annotate`. What is left out stays as it is."""
    threadId: "ThreadId"
    """The thread."""
    itemId: "ItemId"
    """The item."""
    turnId: NotRequired["TurnId | None"]
    """The turn, where more than one has an item with that id."""
    pinned: NotRequired["bool | None"]
    """Whether compaction must keep it word for word."""
    label: NotRequired["str | None"]
    """A label for people. Null clears it."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ItemAnnotateResponse(TypedDict):
    """Result of `item/annotate`."""
    seq: "int"
    """The thread's `seq` after the write."""


class ItemAnnotatedNotification(TypedDict):
    """Params of `item/annotated`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    itemId: "ItemId"
    """The item."""
    pinned: "bool"
    """Whether compaction must keep it."""
    label: "str | None"
    """Its label."""
    seq: "int"
    """The thread's `seq` after this change."""


class ItemAppendParams(TypedDict):
    """Params of `item/append`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    items: "list[MessageInput]"
    """What was said and done, in order."""
    format: NotRequired["Format | None"]
    """The shape of `items` and `usage`. Default: `items`."""
    usage: NotRequired["Any"]
    """The tokens of the latest model call, which correct the size of the context: a `TokenUsage`, or with a provider's `format` that API's own `usage` object."""
    appendId: NotRequired["str | None"]
    """The caller's own key for this call, which makes a retry safe when the items have no ids."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ItemAppendResponse(TypedDict):
    """Result of `item/append`."""
    itemIds: "list[ItemId]"
    """The ids of the items that were written, in order."""
    seq: "int"
    """The thread's `seq` after the write."""


class ItemCompletedNotification(TypedDict):
    """Params of `item/completed`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    item: "ThreadItem"
    """The whole item."""
    completedAtMs: "int"
    """When it was completed, in Unix milliseconds."""
    seq: "int"
    """The thread's `seq` after this change."""


ItemCursor: TypeAlias = Union["str", "ItemAnchor"]
"""Where a page of items starts."""


ItemId: TypeAlias = str
"""An item's id: up to 256 bytes, unique within its turn."""


ItemInput: TypeAlias = Union["UserMessageInput", "HookPromptInput", "AgentMessageInput", "FunctionCallOutputInput", "PlanInput", "ReasoningInput", "CommandExecutionInput", "FileChangeInput", "McpToolCallInput", "DynamicToolCallInput", "CollabAgentToolCallInput", "SubAgentActivityInput", "WebSearchInput", "ImageViewInput", "SleepInput", "ImageGenerationInput", "EnteredReviewModeInput", "ExitedReviewModeInput", "ContextCompactionInput", "CustomInput", "BranchSummaryInput"]
"""An item to record. Its `id`, and fields with an obvious default, may be left out."""


class ItemReadParams(TypedDict):
    """Params of `item/read`."""
    threadId: "ThreadId"
    """The thread."""
    itemId: "ItemId"
    """The item, on any branch: its id, or the short reference that a summary or a handover cites."""
    turnId: NotRequired["TurnId | None"]
    """The turn, where more than one has an item with that id."""
    before: NotRequired["int | None"]
    """How many earlier items to give. Default: none."""
    after: NotRequired["int | None"]
    """How many later items to give. Default: none."""


class ItemReadResponse(TypedDict):
    """Result of `item/read`."""
    item: "ThreadItem"
    """The item."""
    turnId: "TurnId"
    """Its turn."""
    before: "list[ThreadItem]"
    """The items before it, oldest first."""
    after: "list[ThreadItem]"
    """The items after it, oldest first."""
    onPath: "bool"
    """Whether it is on the thread's path, and not on a branch that the thread left."""
    pinned: NotRequired["bool | None"]
    """Whether compaction must keep it."""
    label: NotRequired["str | None"]
    """The label that it was given."""


class ItemRedactParams(TypedDict):
    """Params of `item/redact`."""
    threadId: "ThreadId"
    """The thread."""
    itemId: "ItemId"
    """The item."""
    turnId: NotRequired["TurnId | None"]
    """The turn, where more than one has an item with that id."""
    text: NotRequired["str | None"]
    """The text to remove. Default: the item's whole content."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ItemRedactResponse(TypedDict):
    """Result of `item/redact`."""
    seq: "int"
    """The thread's `seq` after the write."""


class ItemRedactedNotification(TypedDict):
    """Params of `item/redacted`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    itemId: "ItemId"
    """The item. Drop any copy of it, and read it again."""
    seq: "int"
    """The thread's `seq` after this change."""


class ItemRef(TypedDict):
    """An item on a thread's path."""
    turnId: "TurnId"
    """Its turn."""
    itemId: "ItemId"
    """Its id."""


class ItemSearchHit(TypedDict):
    """An item that matches a query."""
    threadId: "ThreadId"
    """A thread whose path has the item."""
    turnId: "TurnId"
    """Its turn."""
    itemId: "ItemId"
    """The item."""
    type: "str"
    """Its type."""
    snippet: "str"
    """The text around the match."""
    score: "float"
    """How well it matches. Higher is better."""
    inContext: "bool"
    """Whether the thread's context still has it."""
    createdAt: NotRequired["int"]
    """When the item was written, in Unix seconds."""
    highlights: NotRequired["list[SnippetRange]"]
    """The parts of `snippet` that match, in order."""
    files: NotRequired["list[str]"]
    """With `file`, the whole path of each file of that name which the item changed."""
    prompt: NotRequired["SearchPrompt | None"]
    """With `file`, the user's latest request before the item."""


class ItemSearchParams(TypedDict):
    """Params of `item/search`."""
    query: "str"
    """Words to look for, any of which may match. A phrase in double quotes must match. Every text is a valid query. With `file`, `since` or `until` it may be empty, and then every item that passes the filters is a hit, the latest first."""
    threadId: NotRequired["ThreadId | None"]
    """Only this thread's path, inherited and compacted items too."""
    cwd: NotRequired["str | None"]
    """Only threads with this working folder."""
    types: NotRequired["list[str] | None"]
    """Only items of these types, such as `agentMessage`."""
    includeChildren: NotRequired["bool | None"]
    """With `threadId`, also the threads of its sub-agents."""
    limit: NotRequired["int | None"]
    """The size of the page, from 1 to 100. Default: 25."""
    cursor: NotRequired["str | None"]
    """Where to go on from: a cursor of an earlier page."""
    since: NotRequired["int | None"]
    """Only items that were written at this time or later, in Unix seconds."""
    until: NotRequired["int | None"]
    """Only items that were written before this time, in Unix seconds."""
    under: NotRequired["str | None"]
    """Only threads whose working folder is this one, or lies below it."""
    file: NotRequired["str | None"]
    """Only the items that changed this file: its whole path, or an end such as `src/main.rs`."""
    owner: NotRequired["str | None"]
    """Only the threads of this owner."""
    perThread: NotRequired["int | None"]
    """The most hits from one thread, over all pages. Default: no limit."""
    includeThreads: NotRequired["bool | None"]
    """Whether the first page also gives `threadIds`. It gives none with `threadId`, `types` or `file`."""


class ItemSearchResponse(TypedDict):
    """Result of `item/search`."""
    data: "list[ItemSearchHit]"
    """The hits, best first."""
    nextCursor: "str | None"
    """The cursor of the next page, or null at the end."""
    corrections: NotRequired["list[SpellingCorrection]"]
    """The words that no item in scope has, with what was searched for in their place."""
    threadIds: NotRequired["list[ThreadId]"]
    """With `includeThreads`, up to 25 threads whose title, folder, tool and ids hold all of the query. Those with it in their title come first, and then the newest."""


class ItemStartedNotification(TypedDict):
    """Params of `item/started`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    item: "ThreadItem"
    """The item so far."""
    startedAtMs: NotRequired["int"]
    """When it started, in Unix milliseconds."""
    seq: NotRequired["int | None"]
    """The thread's `seq` after this change, where an item was stored as `inProgress`."""


ItemStatus: TypeAlias = Union["Literal['inProgress']", "Literal['completed']", "Literal['failed']", "Literal['declined']", "Literal['interrupted']"]
"""How far a call has got."""


class McpServerElicitationRequestParams(TypedDict):
    """Params of `mcpServer/elicitation/request`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: NotRequired["TurnId | None"]
    """The turn."""
    serverName: "str"
    """The MCP server that asks."""
    mode: "str"
    """How to ask, such as `form` or `url`."""
    message: NotRequired["str | None"]
    """What to tell the user."""
    requestedSchema: NotRequired["Any"]
    """A JSON Schema of the form."""
    url: NotRequired["str | None"]
    """The page to open."""


class McpServerElicitationRequestResponse(TypedDict):
    """Result of `mcpServer/elicitation/request`."""
    action: "str"
    """`accept`, `decline` or `cancel`."""
    content: NotRequired["Any"]
    """The form, filled in."""


class McpToolCallError(TypedDict):
    """Why an MCP call failed."""
    message: "str"
    """The cause."""


class McpToolCallInput(TypedDict):
    """A call to a tool of an MCP server."""
    type: "Literal['mcpToolCall']"
    id: NotRequired["ItemId"]
    server: "str"
    """The server's name."""
    tool: "str"
    """The tool's name."""
    status: NotRequired["ItemStatus"]
    """How far it has got."""
    arguments: NotRequired["Any"]
    """The arguments."""
    result: NotRequired["McpToolCallResult | None"]
    """The tool's answer."""
    error: NotRequired["McpToolCallError | None"]
    """Why it failed."""
    durationMs: NotRequired["int | None"]
    """How long it ran."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class McpToolCallItem(TypedDict):
    """A call to a tool of an MCP server."""
    type: "Literal['mcpToolCall']"
    id: "ItemId"
    server: "str"
    """The server's name."""
    tool: "str"
    """The tool's name."""
    status: "ItemStatus"
    """How far it has got."""
    arguments: "Any"
    """The arguments."""
    result: NotRequired["McpToolCallResult | None"]
    """The tool's answer."""
    error: NotRequired["McpToolCallError | None"]
    """Why it failed."""
    durationMs: NotRequired["int | None"]
    """How long it ran."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class McpToolCallProgressNotification(TypedDict):
    """Params of `item/mcpToolCall/progress`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    message: "str"
    """How the call is going."""


class McpToolCallResult(TypedDict):
    """An MCP tool's answer."""
    content: "list[Any]"
    """MCP content blocks."""
    structuredContent: NotRequired["Any"]
    """The answer as data."""


MessageInput: TypeAlias = Union["ItemInput", "dict[str, Any]"]
"""An item, or with a provider's `format` one message in that API's own shape."""


MessagePhase: TypeAlias = Union["Literal['commentary']", "Literal['partial_answer']", "Literal['final_answer']"]
"""The part that an agent's message plays in its turn."""


class Model(TypedDict):
    """A model that turns can be run with."""
    id: "str"
    """The same as `model`."""
    model: "str"
    """The name to give as a thread's `model`."""
    displayName: "str"
    """The name for people."""
    description: "str"
    """What answers when it is chosen."""
    hidden: "bool"
    """Whether a picker should leave it out."""
    isDefault: "bool"
    """Whether a thread that names no model gets it."""
    defaultReasoningEffort: "str"
    """The effort that a thread gets unless it sets one."""
    supportedReasoningEfforts: "list[Any]"
    """The efforts that it is known to take, in Codex's shape."""


class ModelListParams(TypedDict):
    """Params of `model/list`."""


class ModelListResponse(TypedDict):
    """Result of `model/list`."""
    data: "list[Model]"
    """The models."""
    nextCursor: "str | None"
    """Always null: the list is one page."""


class OpaqueContent(TypedDict):
    """A signed or encrypted block, which is sent back only to the API that issued it."""
    format: "Format"
    """The API that issued it."""
    model: NotRequired["str | None"]
    """The model that issued it."""
    data: "Any"
    """The block, in that API's own shape."""


class PatchChangeKindAdd(TypedDict):
    """It was created."""
    type: "Literal['add']"


class PatchChangeKindDelete(TypedDict):
    """It was deleted."""
    type: "Literal['delete']"


class PatchChangeKindUpdate(TypedDict):
    """It was edited."""
    type: "Literal['update']"
    move_path: NotRequired["str | None"]
    """Its new path, if it moved."""


PatchChangeKind: TypeAlias = Union[PatchChangeKindAdd, PatchChangeKindDelete, PatchChangeKindUpdate]
"""What happened to a file."""


class PermissionsRequestApprovalParams(TypedDict):
    """Params of `item/permissions/requestApproval`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    itemId: "ItemId"
    """The call that asks."""
    startedAtMs: NotRequired["int | None"]
    """When the agent asked, in Unix milliseconds."""
    cwd: NotRequired["str | None"]
    """The folder that relative paths start from."""
    reason: NotRequired["str | None"]
    """Why the agent wants them."""
    permissions: "dict[str, Any]"
    """What it wants to be allowed, in Codex's shape."""


class PermissionsRequestApprovalResponse(TypedDict):
    """Result of `item/permissions/requestApproval`."""
    permissions: "dict[str, Any]"
    """What is allowed, in Codex's shape."""
    scope: NotRequired["str | None"]
    """For how long: `turn` or `session`."""


class PlanDeltaNotification(TypedDict):
    """Params of `item/plan/delta`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    delta: "str"
    """Text to add to the plan."""


class PlanInput(TypedDict):
    """The agent's plan."""
    type: "Literal['plan']"
    id: NotRequired["ItemId"]
    text: "str"
    """The plan, as Markdown."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class PlanItem(TypedDict):
    """The agent's plan."""
    type: "Literal['plan']"
    id: "ItemId"
    text: "str"
    """The plan, as Markdown."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ReasoningInput(TypedDict):
    """The model's thinking."""
    type: "Literal['reasoning']"
    id: NotRequired["ItemId"]
    summary: NotRequired["list[str]"]
    """The provider's summary of it, in parts."""
    content: NotRequired["list[str]"]
    """The thinking itself, in parts, where the provider shows it."""
    opaque: NotRequired["OpaqueContent | None"]
    """What the provider needs in order to take the thinking back."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ReasoningItem(TypedDict):
    """The model's thinking."""
    type: "Literal['reasoning']"
    id: "ItemId"
    summary: "list[str]"
    """The provider's summary of it, in parts."""
    content: "list[str]"
    """The thinking itself, in parts, where the provider shows it."""
    opaque: NotRequired["OpaqueContent | None"]
    """What the provider needs in order to take the thinking back."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class ReasoningSummaryPartAddedNotification(TypedDict):
    """Params of `item/reasoning/summaryPartAdded`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    summaryIndex: NotRequired["int"]
    """The new part's place in `summary`."""


class ReasoningSummaryTextDeltaNotification(TypedDict):
    """Params of `item/reasoning/summaryTextDelta`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    delta: "str"
    """Text to add to the part."""
    summaryIndex: NotRequired["int"]
    """The part's place in `summary`."""


class ReasoningTextDeltaNotification(TypedDict):
    """Params of `item/reasoning/textDelta`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    delta: "str"
    """Text to add to the part."""
    contentIndex: NotRequired["int"]
    """The part's place in `content`."""


class RpcError(TypedDict):
    """Why a request failed."""
    code: "int"
    """The JSON-RPC code. A refused operation gets -32600."""
    message: "str"
    """The object, the cause and the next step, for people."""
    data: "ErrorData"
    """The cause, for programs."""


SandboxMode: TypeAlias = Union["Literal['read-only']", "Literal['workspace-write']", "Literal['danger-full-access']"]
"""What an agent's commands may touch."""


class SearchProgressNotification(TypedDict):
    """Params of `search/progress`."""
    indexedThreads: "int"
    """How many of the threads are done."""
    totalThreads: "int"
    """How many threads the search found still to be indexed."""


class SearchPrompt(TypedDict):
    """The user's message that led to a hit."""
    itemId: "ItemId"
    """The message."""
    text: "str"
    """The start of what it asks for."""
    inReplyTo: NotRequired["str | None"]
    """For a message of a few words, such as \"yes\", the end of what the agent had just said."""


class Seed(TypedDict):
    """The part of a session that was written from its thread, and so is not imported."""
    promptAtMs: "int"
    """The time of its last prompt, in Unix milliseconds. It tells one version from another."""
    endAtMs: "int"
    """Nothing in it is later than this, and all that the tool adds is."""


class ServerRequestResolvedNotification(TypedDict):
    """Params of `serverRequest/resolved`."""
    threadId: "ThreadId"
    """The thread."""
    requestId: "int"
    """The id of the server's request."""


class Settings(TypedDict):
    """How a thread's turns are to be run. What only an executor can honour is kept for the agent."""
    cwd: "str"
    """The working folder."""
    model: NotRequired["str | None"]
    """The model's name."""
    modelProvider: NotRequired["str | None"]
    """Who serves the model."""
    effort: NotRequired["str | None"]
    """How hard the model should reason."""
    summary: NotRequired["str | None"]
    """How much of its reasoning the model should summarise."""
    serviceTier: NotRequired["str | None"]
    """The provider's service tier."""
    personality: NotRequired["str | None"]
    """The manner that the agent should take."""
    baseInstructions: NotRequired["str | None"]
    """The system prompt."""
    developerInstructions: NotRequired["str | None"]
    """Instructions that follow the system prompt."""
    approvalPolicy: NotRequired["Any"]
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: NotRequired["str | None"]
    """Who answers requests for approval."""
    sandboxPolicy: NotRequired["Any"]
    """What the agent's commands may touch, in Codex's shape."""
    collaborationMode: NotRequired["Any"]
    """The mode of working, in Codex's shape."""
    dynamicTools: NotRequired["list[Any] | None"]
    """Tools that the client runs, in Codex's shape."""
    config: NotRequired["Any"]
    """Any other settings for the agent."""
    agent: NotRequired["str | None"]
    """The name of the attached agent that answers this thread."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted."""


class SkillsListParams(TypedDict):
    """Params of `skills/list`."""


class SkillsListResponse(TypedDict):
    """Result of `skills/list`."""
    data: "list[Any]"
    """Always empty: skills belong to the agent."""


class SleepInput(TypedDict):
    """A pause."""
    type: "Literal['sleep']"
    id: NotRequired["ItemId"]
    durationMs: "int"
    """Its length."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class SleepItem(TypedDict):
    """A pause."""
    type: "Literal['sleep']"
    id: "ItemId"
    durationMs: "int"
    """Its length."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class SnippetRange(TypedDict):
    """A part of a snippet, counted in Unicode code points."""
    start: "int"
    """How many come before it."""
    end: "int"
    """How many come before its end."""


SortDirection: TypeAlias = Union["Literal['asc']", "Literal['desc']"]
"""The order of a list."""


class SpellingCorrection(TypedDict):
    """A word of a query that gave way to near spellings."""
    word: "str"
    """The word, in lower case."""
    spellings: "list[str]"
    """The words that were searched for, the commonest first."""


class StoreBackupParams(TypedDict):
    """Params of `store/backup`."""
    cursor: NotRequired["str | None"]
    """The `nextCursor` of the previous block, on the same connection. Without one, a new backup starts."""


class StoreBackupResponse(TypedDict):
    """One block of a backup."""
    block: "str"
    """The block, in base64."""
    threads: "int"
    """The threads in the whole backup."""
    nextCursor: "str | None"
    """Null after the last block."""


class StoreMetricsParams(TypedDict):
    """Params of `store/metrics`."""


class StoreMetricsResponse(TypedDict):
    """Result of `store/metrics`."""
    text: "str"
    """In the OpenMetrics form of Prometheus."""


class StoreProblem(TypedDict):
    """One fault in the store."""
    threadIds: "list[ThreadId]"
    """The threads that it may affect."""
    message: "str"
    """What is wrong."""


class StoreRedactParams(TypedDict):
    """Params of `store/redact`."""
    text: "str"
    """The text, exactly as it is stored. It has 4 characters or more."""
    threadId: NotRequired["ThreadId | None"]
    """Only this thread, its sub-agents' threads, and the forks that share history with those."""
    dryRun: NotRequired["bool | None"]
    """Report where the text is, and change nothing."""


class StoreRedactResponse(TypedDict):
    """Result of `store/redact`."""
    threadIds: "list[ThreadId]"
    """The threads that the text was removed from."""
    entries: "int"
    """How many messages, summaries, settings and other entries held it. A shared one counts once."""
    remainingThreadIds: "list[ThreadId]"
    """The threads that still hold it where it cannot be changed, as in an id. Delete those."""


class StoreRestoreParams(TypedDict):
    """Params of `store/restore`."""
    block: "str"
    """The next block of a backup, in base64. A backup's blocks go in order over one connection."""


class StoreRestoreResponse(TypedDict):
    """What became of the threads whose last block this was."""
    restored: "list[ThreadId]"
    """Those that are now in the store."""
    unchanged: "list[ThreadId]"
    """Those that it already held, as they are in the backup."""
    skipped: "list[ThreadId]"
    """Those left out: they have changed in the store since, their family has had a redaction, or their `externalId` is taken."""


class StoreVacuumParams(TypedDict):
    """Params of `store/vacuum`."""


class StoreVacuumResponse(TypedDict):
    """The result of `store/vacuum`."""


class StoreVerifyParams(TypedDict):
    """Params of `store/verify`."""


class StoreVerifyResponse(TypedDict):
    """What `store/verify` found."""
    threads: "int"
    """The threads checked."""
    entries: "int"
    """The entries checked."""
    problems: "list[StoreProblem]"
    """What is wrong. Empty means that the store is sound."""


class SubAgentActivityInput(TypedDict):
    """News of a sub-agent."""
    type: "Literal['subAgentActivity']"
    id: NotRequired["ItemId"]
    kind: "str"
    """`started`, `interacted`, `interrupted` or `completed`."""
    agentThreadId: "str"
    """The sub-agent's thread."""
    agentPath: "str"
    """The sub-agent's place among the agents."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class SubAgentActivityItem(TypedDict):
    """News of a sub-agent."""
    type: "Literal['subAgentActivity']"
    id: "ItemId"
    kind: "str"
    """`started`, `interacted`, `interrupted` or `completed`."""
    agentThreadId: "str"
    """The sub-agent's thread."""
    agentPath: "str"
    """The sub-agent's place among the agents."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class TerminalInteractionNotification(TypedDict):
    """Params of `item/commandExecution/terminalInteraction`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    itemId: "ItemId"
    """The item, as `item/started` named it."""
    processId: "str"
    """The running command."""
    stdin: "str"
    """What was typed into it."""


class Thread(TypedDict):
    """A conversation: a little metadata, and a path through a tree of turns."""
    id: "ThreadId"
    """The thread's id."""
    sessionId: "ThreadId"
    """The same as `id`."""
    forkedFromId: "ThreadId | None"
    """The thread that this one is a fork of."""
    parentThreadId: "ThreadId | None"
    """The thread whose sub-agent this one records."""
    externalId: "str | None"
    """The caller's own key for the thread."""
    name: "str | None"
    """The title."""
    preview: "str"
    """The start of the first user message."""
    ephemeral: "bool"
    """Whether it lives in memory only."""
    archived: "bool"
    """Whether it is archived."""
    historyMode: "HistoryMode"
    """How its history is read."""
    modelProvider: "str"
    """Who serves the model."""
    model: "str | None"
    """The model's name."""
    reasoningEffort: "str | None"
    """How hard the model should reason."""
    createdAt: "int"
    """When it was created, in Unix seconds."""
    updatedAt: "int"
    """When it last changed, in Unix seconds."""
    recencyAt: "int | None"
    """The same as `updatedAt`."""
    status: "ThreadStatus"
    """What it is doing."""
    path: "str | None"
    """`threadle://ID`, a name and not a file. Null for an ephemeral thread."""
    cwd: "str"
    """The working folder."""
    cliVersion: "str"
    """The version of Codex's protocol that the server tracks."""
    originator: "str | None"
    """The client that created it, or the tool that it was imported from."""
    source: "str"
    """Always `vscode`, which is how Codex marks a thread of its app-server."""
    threadSource: "str | None"
    """The creator's own word for what the thread is."""
    projectId: "str | None"
    """The project that the client files it under."""
    gitInfo: "GitInfo | None"
    """The repository's state, as the client reported it."""
    metadata: "Any"
    """The caller's own JSON object."""
    seq: "int"
    """The number of its latest durable change."""
    turnCount: "int"
    """The number of turns on its path."""
    turns: "list[Turn]"
    """Its turns, oldest first, where the method gives them."""
    owner: NotRequired["str | None"]
    """Whose it is. Its forks and its sub-agents' threads have the same owner."""


ThreadActiveFlag: TypeAlias = Union["Literal['waitingOnApproval']", "Literal['waitingOnUserInput']"]
"""What an open turn is waiting for."""


class ThreadArchiveParams(TypedDict):
    """Params of `thread/archive`."""
    threadId: "ThreadId"
    """The thread."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadArchiveResponse(TypedDict):
    """Result of `thread/archive`."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadArchivedNotification(TypedDict):
    """Params of `thread/archived`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadAuditParams(TypedDict):
    """Params of `thread/audit`."""
    threadId: "ThreadId"
    """The thread."""


class ThreadAuditResponse(TypedDict):
    """Result of `thread/audit`."""
    compactions: "list[CompactionAudit]"
    """The compactions on the thread's path, oldest first."""
    caveat: "str"
    """How far the verdicts can be trusted, for people."""
    masked: NotRequired["list[ItemRef]"]
    """The items that the context now holds with their output or arguments masked or clipped."""
    folded: NotRequired["list[ItemRef]"]
    """The items that have left the context."""


class ThreadBindParams(TypedDict):
    """Params of `thread/bind`."""
    threadId: "ThreadId"
    """The thread."""
    binding: "Binding"
    """The session. If it is bound to this thread already, a missing `seq` or `path` stays as it was, `seeds` are added to the earlier ones, and a driven session stays driven."""


class ThreadBindResponse(TypedDict):
    """Result of `thread/bind`."""
    binding: "Binding"
    """The binding, as it is stored."""


class ThreadBindingsListParams(TypedDict):
    """Params of `thread/bindings/list`."""
    threadId: "ThreadId"
    """The thread."""


class ThreadBindingsListResponse(TypedDict):
    """Result of `thread/bindings/list`."""
    data: "list[Binding]"
    """The thread's bindings, the one that was bound last first. A fork inherits none."""


class ThreadBriefParams(TypedDict):
    """Params of `thread/brief`."""
    threadId: "ThreadId"
    """The thread."""
    maxBytes: NotRequired["int | None"]
    """The most that it may take, in bytes of UTF-8. Default: 10,000."""
    rulesOnly: NotRequired["bool | None"]
    """Give only the pins and the user's standing rules."""


class ThreadBriefResponse(TypedDict):
    """Result of `thread/brief`."""
    text: "str"
    """Markdown sections, whose lines each cite an item. It is empty if there is nothing to say."""


ThreadChange: TypeAlias = Union["dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]", "dict[str, Any]"]
"""What an event does: an object with one member, which is named for the kind of change."""


class ThreadChangingParams(TypedDict):
    """Params of `thread/changing`."""
    threadId: "ThreadId"
    """The thread."""
    operation: "ThreadOperation"
    """What is about to be done."""
    seq: "int"
    """The thread's `seq` when it was asked for."""
    runningTurnId: NotRequired["TurnId | None"]
    """The turn that is running. A revert or a checkout interrupts it."""
    branchPoint: NotRequired["BranchPoint | None"]
    """For a fork, a revert or a checkout, the last item of the new path, unless that is empty."""
    summary: NotRequired["str | None"]
    """The caller's own summary, if it gave one. A guard's takes its place."""
    automatic: NotRequired["bool | None"]
    """For a compaction, whether the thread's policy began it, and no request."""
    transcript: NotRequired["str | None"]
    """For a compaction, what a summary would stand for, as a model is given it."""
    summaryTokens: NotRequired["int | None"]
    """With a `transcript`, how many tokens there is room for in its summary."""


class ThreadChangingResponse(TypedDict):
    """A guard's answer. An empty one lets the operation go ahead as it is."""
    allow: NotRequired["bool | None"]
    """False fails the call with `vetoed`, and skips an automatic compaction. Default: true."""
    reason: NotRequired["str | None"]
    """Why not, for the caller."""
    summary: NotRequired["str | None"]
    """The compaction's summary, or else a `branchSummary` to end the new path with."""


class ThreadCheckedOutNotification(TypedDict):
    """Params of `thread/checkedOut`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadCheckoutParams(TypedDict):
    """Params of `thread/checkout`. Give `itemId` or `beforeItemId`."""
    threadId: "ThreadId"
    """The thread."""
    itemId: NotRequired["ItemId | None"]
    """Make this item the last on the path."""
    beforeItemId: NotRequired["ItemId | None"]
    """End the path just before this item."""
    turnId: NotRequired["TurnId | None"]
    """The turn, where more than one has an item with that id."""
    branchSummary: NotRequired["BranchSummaryRequest | None"]
    """What to tell the model of the path left behind."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""
    keepPins: NotRequired["bool | None"]
    """Whether the items that stay on the path keep the pins and labels that they have now. Default: they get those that they had at that point."""
    beforeMessageId: NotRequired["str | None"]
    """In place of `itemId`: the path ends just before this entry of `thread/messages/list`. That can take back a result and leave its call open."""


class ThreadCheckoutResponse(TypedDict):
    """Result of `thread/checkout`."""
    thread: "Thread"
    """The thread, without its turns."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadClosedNotification(TypedDict):
    """Params of `thread/closed`."""
    threadId: "ThreadId"
    """The thread."""


class ThreadCompactParams(TypedDict):
    """Params of `thread/compact`."""
    threadId: "ThreadId"
    """The thread."""
    targetTokens: NotRequired["int | None"]
    """The size to reach, or else fail with `cannotCompact`. Default, as best effort: the policy's, or half the window, or with no window a quarter of the context."""
    keepRecentTokens: NotRequired["int | None"]
    """The tail to keep word for word. Default: the policy's, or the lesser of 20,000 and half the target."""
    strategy: NotRequired["CompactionStrategy | None"]
    """How the summary is made. Default: `provided` with a `summary`, and otherwise the policy's."""
    summary: NotRequired["str | None"]
    """The caller's own summary."""
    instructions: NotRequired["str | None"]
    """For the strategy `model`, what the summary should attend to."""
    dryRun: NotRequired["bool | None"]
    """Report what would happen, and change nothing."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadCompactPreviewParams(TypedDict):
    """Params of `thread/compact/preview`."""
    threadId: "ThreadId"
    """The thread."""
    contextWindow: NotRequired["int | None"]
    """The window to assume, where the thread's policy names none."""
    targetTokens: NotRequired["int | None"]
    """As for `thread/compact`."""
    keepRecentTokens: NotRequired["int | None"]
    """As for `thread/compact`."""
    strategy: NotRequired["CompactionStrategy | None"]
    """As for `thread/compact`. No model is called."""
    summary: NotRequired["str | None"]
    """As for `thread/compact`."""


class ThreadCompactPreviewResponse(TypedDict):
    """Result of `thread/compact/preview`."""
    tokens: "int"
    """The size of the context."""
    contextWindow: "int | None"
    """The model's window, if it is known."""
    limitTokens: "int | None"
    """The size past which the context is too full: the window less the reserve."""
    tokensAfter: "int"
    """The size after the compaction: at most this, if its summary is still to be written."""
    foldedItems: "int"
    """How many items that compaction would take out of the context."""
    dropped: "list[Fact]"
    """The facts that it would lose. They are `unknown` if its summary is still to be written."""
    pendingToolCalls: "list[ItemId]"
    """The calls that have no result."""
    masked: NotRequired["list[ItemRef]"]
    """The items that would then be in the context with their output or arguments masked or clipped."""
    folded: NotRequired["list[ItemRef]"]
    """The items that it would take out of the context."""


class ThreadCompactResponse(TypedDict):
    """Result of `thread/compact`."""
    compaction: "ThreadItem | None"
    """The `contextCompaction` item, or null when nothing can be saved."""
    tokensBefore: "int"
    """The size of the context before."""
    tokensAfter: "int"
    """Its size after."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadCompactStartParams(TypedDict):
    """Params of `thread/compact/start`."""
    threadId: "ThreadId"
    """The thread."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadCompactStartResponse(TypedDict):
    """Result of `thread/compact/start`."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadContextParams(TypedDict):
    """Params of `thread/context`."""
    threadId: "ThreadId"
    """The thread."""
    format: NotRequired["Format | None"]
    """The shape to read it in. Default: `items`."""
    afterSeq: NotRequired["int | None"]
    """The `seq` of a context that the caller holds. Only what extends it is returned."""


class ThreadContextResponse(TypedDict):
    """Result of `thread/context`."""
    items: "list[Any]"
    """What to send the model: `ThreadItem`s, or messages in the provider's shape."""
    instructions: "str | None"
    """The system prompt, with the developer instructions and the goal."""
    tokens: "int"
    """The size of the whole context, also where `items` is only an extension."""
    contextWindow: "int | None"
    """The model's window, where it is known."""
    pendingToolCalls: "list[ItemId]"
    """The calls that have no result yet. In `items`, each has an error in its place."""
    seq: "int"
    """The thread's `seq`, to pass as the next `afterSeq`."""
    reset: "bool"
    """Whether `items` replaces the context at `afterSeq`, and does not extend it. False without `afterSeq`."""


class ThreadDeleteParams(TypedDict):
    """Params of `thread/delete`."""
    threadId: "ThreadId"
    """The thread."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadDeleteResponse(TypedDict):
    """Result of `thread/delete`."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadDeletedNotification(TypedDict):
    """Params of `thread/deleted`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadEvent(TypedDict):
    """One change to a thread, and when it happened."""
    atMs: "int"
    """When, in Unix milliseconds."""
    change: "ThreadChange"
    """What."""


class ThreadExportParams(TypedDict):
    """Params of `thread/export`."""
    threadId: "ThreadId"
    """The thread."""
    flatten: NotRequired["bool"]
    """Gives only the present path, with providers' messages as typed items. Default: false, which gives every branch as it is stored."""
    cursor: NotRequired["str | None"]
    """The `nextCursor` of the page before."""


class ThreadExportResponse(TypedDict):
    """Result of `thread/export`."""
    header: "ThreadHeader"
    """What the thread has beside its events."""
    events: "list[ThreadEvent]"
    """The next events, which `thread/import` takes as they are."""
    nextCursor: "str | None"
    """Null on the last page."""


class ThreadForkParams(TypedDict):
    """Params of `thread/fork`. With no branch point, the fork has the whole path."""
    threadId: "ThreadId"
    """The source."""
    lastTurnId: NotRequired["TurnId | None"]
    """Branch after this turn."""
    beforeTurnId: NotRequired["TurnId | None"]
    """Branch before this turn."""
    lastItemId: NotRequired["ItemId | None"]
    """Branch after this item."""
    turnId: NotRequired["TurnId | None"]
    """The turn of `lastItemId`, where more than one has an item with that id."""
    branchSummary: NotRequired["BranchSummaryRequest | None"]
    """What to tell the model of the path past the branch point."""
    ephemeral: NotRequired["bool | None"]
    """Keep the fork in memory only."""
    excludeTurns: NotRequired["bool | None"]
    """Leave `thread.turns` empty, to read them in pages."""
    externalId: NotRequired["str | None"]
    """The caller's own key for the fork."""
    metadata: NotRequired["Any"]
    """The fork's own JSON object."""
    threadSource: NotRequired["str | None"]
    """The caller's own word for what the fork is."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the source is at this `seq`."""
    cwd: NotRequired["str | None"]
    """The working folder. A relative one starts from the connection's own."""
    sandbox: NotRequired["SandboxMode | None"]
    """A short way to give `sandboxPolicy`."""
    model: NotRequired["str | None"]
    """The model's name."""
    modelProvider: NotRequired["str | None"]
    """Who serves the model."""
    effort: NotRequired["str | None"]
    """How hard the model should reason."""
    summary: NotRequired["str | None"]
    """How much of its reasoning the model should summarise."""
    serviceTier: NotRequired["str | None"]
    """The provider's service tier."""
    personality: NotRequired["str | None"]
    """The manner that the agent should take."""
    baseInstructions: NotRequired["str | None"]
    """The system prompt."""
    developerInstructions: NotRequired["str | None"]
    """Instructions that follow the system prompt."""
    approvalPolicy: NotRequired["Any"]
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: NotRequired["str | None"]
    """Who answers requests for approval."""
    sandboxPolicy: NotRequired["Any"]
    """What the agent's commands may touch, in Codex's shape."""
    collaborationMode: NotRequired["Any"]
    """The mode of working, in Codex's shape."""
    dynamicTools: NotRequired["list[Any] | None"]
    """Tools that the client runs, in Codex's shape."""
    config: NotRequired["Any"]
    """Any other settings for the agent."""
    agent: NotRequired["str | None"]
    """The name of the attached agent that is to answer the thread. An empty text clears it."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted. It replaces the whole policy."""
    keepPins: NotRequired["bool | None"]
    """Whether the items that stay on the path keep the pins and labels that they have now. Default: they get those that they had at that point."""


class ThreadForkResponse(TypedDict):
    """Result of `thread/fork`."""
    thread: "Thread"
    """The thread."""
    model: "str"
    """The model's name, or `none`."""
    modelProvider: "str"
    """Who serves the model, or `none`."""
    reasoningEffort: "str | None"
    """How hard the model should reason."""
    serviceTier: "str | None"
    """The provider's service tier."""
    cwd: "str"
    """The working folder."""
    approvalPolicy: "Any"
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: "str"
    """Who answers requests for approval."""
    sandbox: "Any"
    """What the agent's commands may touch, in Codex's shape."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted."""
    seq: "int"
    """The thread's `seq`."""


class ThreadGoal(TypedDict):
    """What a thread is for. Compaction keeps it word for word."""
    threadId: "ThreadId"
    """The thread."""
    objective: "str"
    """What is to be achieved."""
    status: "ThreadGoalStatus"
    """Where the work stands."""
    tokenBudget: NotRequired["int | None"]
    """The tokens that may be spent on it."""
    tokensUsed: "int"
    """The tokens reported since it was set."""
    timeUsedSeconds: "int"
    """The seconds from when it was set to its last change."""
    createdAt: "int"
    """When it was set, in Unix seconds."""
    updatedAt: "int"
    """When it last changed, in Unix seconds."""


class ThreadGoalClearParams(TypedDict):
    """Params of `thread/goal/clear`."""
    threadId: "ThreadId"
    """The thread."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadGoalClearResponse(TypedDict):
    """Result of `thread/goal/clear`."""
    cleared: "bool"
    """Whether there was a goal."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadGoalClearedNotification(TypedDict):
    """Params of `thread/goal/cleared`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadGoalGetParams(TypedDict):
    """Params of `thread/goal/get`."""
    threadId: "ThreadId"
    """The thread."""


class ThreadGoalGetResponse(TypedDict):
    """Result of `thread/goal/get`."""
    goal: "ThreadGoal | None"
    """The goal, if there is one."""


class ThreadGoalSetParams(TypedDict):
    """Params of `thread/goal/set`. What is left out stays as it is."""
    threadId: "ThreadId"
    """The thread."""
    objective: NotRequired["str | None"]
    """What is to be achieved. A new goal needs it."""
    status: NotRequired["ThreadGoalStatus | None"]
    """Where the work stands."""
    tokenBudget: NotRequired["int | None"]
    """The tokens that may be spent on it. Null clears the budget."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadGoalSetResponse(TypedDict):
    """Result of `thread/goal/set`."""
    goal: "ThreadGoal"
    """The goal as it now stands."""
    seq: "int"
    """The thread's `seq` after the write."""


ThreadGoalStatus: TypeAlias = Union["Literal['active']", "Literal['paused']", "Literal['blocked']", "Literal['usageLimited']", "Literal['budgetLimited']", "Literal['complete']"]
"""Where the work on a goal stands."""


class ThreadGoalUpdatedNotification(TypedDict):
    """Params of `thread/goal/updated`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId | None"
    """The turn that was open."""
    goal: "ThreadGoal"
    """Its goal."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadGuardParams(TypedDict):
    """Params of `thread/guard`."""
    threadId: "ThreadId"
    """The thread. Its forks are not guarded."""
    timeoutMs: NotRequired["int | None"]
    """How long to wait for each answer, from 1 to 600,000. Default: 5,000."""


class ThreadGuardResponse(TypedDict):
    """Result of `thread/guard`."""


class ThreadHandoverParams(TypedDict):
    """Params of `thread/handover`."""
    threadId: "ThreadId"
    """The thread."""
    format: NotRequired["HandoverFormat | None"]
    """The form to give it in. Default: `markdown`."""
    maxTokens: NotRequired["int | None"]
    """The most tokens that it may take. Default: 8,000."""
    strategy: NotRequired["CompactionStrategy | None"]
    """`model` adds a summary that the model writes. Default: `extractive`."""
    itemId: NotRequired["ItemId | None"]
    """Write up the branch that holds this item, to its end. Default: the thread's path."""
    turnId: NotRequired["TurnId | None"]
    """That item's turn, where its id alone is ambiguous."""


class ThreadHandoverResponse(TypedDict):
    """Result of `thread/handover`."""
    handover: "HandoverContent"
    """The handover, in the form asked for."""


class ThreadHeader(TypedDict):
    """What a thread has beside its events."""
    name: NotRequired["str | None"]
    """The title."""
    createdAtMs: NotRequired["int | None"]
    """When it was created, in Unix milliseconds."""
    originator: NotRequired["str | None"]
    """The tool or client that it comes from."""
    parentExternalId: NotRequired["str | None"]
    """The `externalId` of the thread whose sub-agent this one records."""
    threadSource: NotRequired["str | None"]
    """The creator's own word for what the thread is."""
    projectId: NotRequired["str | None"]
    """The project that the client files it under."""
    gitInfo: NotRequired["GitInfo | None"]
    """The repository's state."""
    metadata: NotRequired["Any"]
    """The caller's own JSON object."""
    archived: NotRequired["bool"]
    """Whether it is archived."""


ThreadId: TypeAlias = str
"""A thread's id: a UUID."""


class ThreadImportParams(TypedDict):
    """Params of `thread/import`, which applies a batch of events atomically.  With no events and no `cursor` it creates nothing, and reports where the last import stopped."""
    externalId: "str"
    """The thread's key. The first batch creates the thread, unless this is a bound session's."""
    header: NotRequired["ThreadHeader"]
    """What the thread is created with. Later batches may still bring its name and its parent."""
    events: NotRequired["list[ThreadEvent]"]
    """What happened, in order."""
    expectedCursor: NotRequired["str | None"]
    """The cursor that the batch follows. Any other is a conflict, so no batch applies twice."""
    cursor: NotRequired["str | None"]
    """The importer's own note of how far it has got, up to 4,096 bytes."""
    forkOf: NotRequired["ForkSource | None"]
    """Creates the thread as a fork, so that the events follow what it inherits. It is ignored once the thread exists."""
    archived: NotRequired["bool | None"]
    """Archives the thread with this batch, or brings it back."""
    expectedSeq: NotRequired["int | None"]
    """Makes the batch a conflict unless the thread is at this `seq`."""
    seed: NotRequired["Seed | None"]
    """Which of a bound session's `seeds` the events follow. Each has a cursor of its own. A batch with one is a conflict unless the session is bound."""
    owner: NotRequired["str | None"]
    """Whose thread it is. Each owner has `externalId`s of its own. Default: the token's owner."""


class ThreadImportResponse(TypedDict):
    """Result of `thread/import`."""
    threadId: "ThreadId | None"
    """The thread that has that `externalId`, or that the session is bound to, if there is one."""
    parentThreadId: "ThreadId | None"
    """Its parent. Null while no thread has the header's `parentExternalId`."""
    cursor: "str | None"
    """The cursor of the latest batch."""
    seq: "int | None"
    """The thread's `seq` after the write."""
    binding: NotRequired["Binding | None"]
    """The session's binding, if it has one. A `settings` event of a bound session changes only the members that it has."""
    driven: NotRequired["bool | None"]
    """True if a client drives the session, or once did. A batch is then refused."""
    deleted: NotRequired["bool | None"]
    """True if the session's thread was deleted. A batch would make a new one."""


class ThreadInjectItemsParams(TypedDict):
    """Params of `thread/inject_items`."""
    threadId: "ThreadId"
    """The thread."""
    items: "list[Any]"
    """Items of OpenAI's Responses API."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadInjectItemsResponse(TypedDict):
    """Result of `thread/inject_items`."""
    seq: "int"
    """The thread's `seq` after the write."""


ThreadItem: TypeAlias = Union["UserMessageItem", "HookPromptItem", "AgentMessageItem", "FunctionCallOutputItem", "PlanItem", "ReasoningItem", "CommandExecutionItem", "FileChangeItem", "McpToolCallItem", "DynamicToolCallItem", "CollabAgentToolCallItem", "SubAgentActivityItem", "WebSearchItem", "ImageViewItem", "SleepItem", "ImageGenerationItem", "EnteredReviewModeItem", "ExitedReviewModeItem", "ContextCompactionItem", "CustomItem", "BranchSummaryItem"]
"""Something said or done in a turn. Fields that are not listed are kept as they were sent. With `extendedItems`, so are unknown types."""


class ThreadItemEntry(TypedDict):
    """An item, with its place and times."""
    turnId: "TurnId"
    """Its turn."""
    item: "ThreadItem"
    """The item."""
    startedAtMs: "int | None"
    """When it started, in Unix milliseconds."""
    completedAtMs: "int | None"
    """When it was completed, in Unix milliseconds."""
    pinned: NotRequired["bool | None"]
    """Whether compaction must keep it."""
    label: NotRequired["str | None"]
    """The label that it was given."""


class ThreadItemsInjectedNotification(TypedDict):
    """Params of `thread/items/injected`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadItemsListParams(TypedDict):
    """Params of `thread/items/list`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: NotRequired["TurnId | None"]
    """Only this turn's items."""
    cursor: NotRequired["ItemCursor | None"]
    """Where to go on from: a cursor of an earlier page."""
    limit: NotRequired["int | None"]
    """The size of the page, from 1 to 100. Default: 25."""
    sortDirection: NotRequired["SortDirection | None"]
    """Default: `asc`."""


class ThreadItemsListResponse(TypedDict):
    """Result of `thread/items/list`."""
    data: "list[ThreadItemEntry]"
    """The items."""
    nextCursor: "str | None"
    """The cursor of the next page, or null at the end."""
    backwardsCursor: "str | None"
    """With the opposite `sortDirection`, a page that starts at this one's first entry."""


class ThreadListParams(TypedDict):
    """Params of `thread/list`. A thread must pass every filter; an empty list filters nothing."""
    cursor: NotRequired["str | None"]
    """Where to go on from: a cursor of an earlier page."""
    limit: NotRequired["int | None"]
    """The size of the page, from 1 to 100. Default: 25."""
    sortKey: NotRequired["ThreadSortKey | None"]
    """What to order by. Default: `created_at`."""
    sortDirection: NotRequired["SortDirection | None"]
    """Default: `desc`."""
    archived: NotRequired["bool | None"]
    """List the archived threads, in place of the others."""
    cwd: NotRequired["CwdFilter | None"]
    """Only threads with exactly this working folder."""
    searchTerm: NotRequired["str | None"]
    """Only threads whose name or preview contains this."""
    externalId: NotRequired["str | None"]
    """Only the thread with this key."""
    metadata: NotRequired["Any"]
    """Only threads whose `metadata` has each of this object's members."""
    parentThreadId: NotRequired["ThreadId | None"]
    """Only the threads of this one's sub-agents."""
    ancestorThreadId: NotRequired["ThreadId | None"]
    """Only the threads of this one's sub-agents, at any depth."""
    modelProviders: NotRequired["list[str] | None"]
    """Only threads with one of these providers."""
    originators: NotRequired["list[str] | None"]
    """Only threads that one of these clients created."""
    sourceKinds: NotRequired["list[str] | None"]
    """Codex's kinds of source. `vscode` matches the threads that have a turn."""
    projectId: NotRequired["str | None"]
    """Only threads filed under this project."""
    sectionId: NotRequired["str | None"]
    """Only threads in this section of Codex's. None is in any."""
    includedThreadIds: NotRequired["list[ThreadId] | None"]
    """Only these threads."""
    excludedThreadIds: NotRequired["list[ThreadId] | None"]
    """None of these threads."""
    updatedAfter: NotRequired["int | None"]
    """Only threads whose `updatedAt` is after this."""
    updatedBefore: NotRequired["int | None"]
    """Only threads whose `updatedAt` is before this."""
    under: NotRequired["str | None"]
    """Only threads whose working folder is this one, or lies below it."""
    file: NotRequired["str | None"]
    """Only threads that changed this file: its whole path, or an end such as `src/main.rs`. What a fork inherited does not count."""
    owner: NotRequired["str | None"]
    """Only the threads of this owner."""


class ThreadListResponse(TypedDict):
    """Result of `thread/list`."""
    data: "list[Thread]"
    """The threads, without their turns."""
    nextCursor: "str | None"
    """The cursor of the next page, or null at the end."""
    backwardsCursor: "str | None"
    """With the opposite `sortDirection`, a page that starts at this one's first entry."""


class ThreadListSubscribeParams(TypedDict):
    """Params of `thread/list/subscribe`."""


class ThreadListSubscribeResponse(TypedDict):
    """Result of `thread/list/subscribe`."""


class ThreadListUnsubscribeParams(TypedDict):
    """Params of `thread/list/unsubscribe`."""


class ThreadListUnsubscribeResponse(TypedDict):
    """Result of `thread/list/unsubscribe`."""


class ThreadLoadedListParams(TypedDict):
    """Params of `thread/loaded/list`."""
    cursor: NotRequired["str | None"]
    """Where to go on from: a cursor of an earlier page."""
    limit: NotRequired["int | None"]
    """The size of the page. Default: all."""


class ThreadLoadedListResponse(TypedDict):
    """Result of `thread/loaded/list`."""
    data: "list[ThreadId]"
    """The threads' ids."""
    nextCursor: "str | None"
    """The cursor of the next page, or null at the end."""


class ThreadMessageEntry(TypedDict):
    """One stored message or typed item."""
    id: "str"
    """Names it while it is on the thread's path: as a `cursor`, or as a checkout's `beforeMessageId`."""
    turnId: "TurnId | None"
    """Its turn, or null if it was injected."""
    itemIds: "list[ItemId]"
    """The items that it begins or finishes."""
    messages: "list[Any]"
    """The message as it was recorded, if that was in the format asked for. Otherwise what it converts to: none for reasoning, and two for a finished call. Nothing is mended, so only `thread/context` gives a request that an API is sure to accept."""


class ThreadMessagesListParams(TypedDict):
    """Params of `thread/messages/list`."""
    threadId: "ThreadId"
    """The thread."""
    format: NotRequired["Format | None"]
    """The shape of the messages. Default: `items`."""
    cursor: NotRequired["str | None"]
    """Where to start: the `nextCursor` of an earlier page, or the `id` of an entry."""
    limit: NotRequired["int | None"]
    """The size of the page, from 1 to 1,000. Default: 100."""
    sortDirection: NotRequired["SortDirection | None"]
    """Default: `asc`."""


class ThreadMessagesListResponse(TypedDict):
    """Result of `thread/messages/list`."""
    data: "list[ThreadMessageEntry]"
    """The stored messages."""
    nextCursor: "str | None"
    """The cursor of the next page, or null at the end."""
    compacted: "bool"
    """Whether the path has a compaction, so that `thread/context` gives less than this history."""
    seq: "int"
    """The thread's `seq` when it was read."""


class ThreadMetadataUpdateParams(TypedDict):
    """Params of `thread/metadata/update`. What is left out stays as it is."""
    threadId: "ThreadId"
    """The thread."""
    metadata: NotRequired["Any"]
    """A JSON object, in place of the present one."""
    gitInfo: NotRequired["GitInfoUpdate | None"]
    """Changes to the repository's state."""
    projectId: NotRequired["str | None"]
    """The project to file it under. An empty text clears it."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""
    keepUpdatedAt: NotRequired["bool | None"]
    """Leave `updatedAt` as it is, so that the thread keeps its place in lists and its age."""


class ThreadMetadataUpdateResponse(TypedDict):
    """Result of `thread/metadata/update`."""
    thread: "Thread"
    """The thread, without its turns."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadMetadataUpdatedNotification(TypedDict):
    """Params of `thread/metadata/updated`."""
    threadId: "ThreadId"
    """The thread."""
    thread: "Thread"
    """The thread as it now stands, without its turns."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadNameUpdatedNotification(TypedDict):
    """Params of `thread/name/updated`."""
    threadId: "ThreadId"
    """The thread."""
    threadName: "str | None"
    """Its title."""
    seq: "int"
    """The thread's `seq` after this change."""


ThreadOperation: TypeAlias = Union["Literal['fork']", "Literal['revert']", "Literal['checkout']", "Literal['compaction']"]
"""What a guard is asked about."""


class ThreadPruneParams(TypedDict):
    """Params of `thread/prune`. It needs `owner` or `updatedBefore`, and refuses any member that it does not know."""
    owner: NotRequired["str | None"]
    """Only the threads of this owner."""
    updatedBefore: NotRequired["int | None"]
    """Only threads whose `updatedAt` is before this."""
    dryRun: NotRequired["bool | None"]
    """Only count them."""


class ThreadPruneResponse(TypedDict):
    """Result of `thread/prune`."""
    deleted: "int"
    """How many threads were deleted, or would be, with those of sub-agents."""


class ThreadReadParams(TypedDict):
    """Params of `thread/read`."""
    threadId: "ThreadId"
    """The thread."""
    includeTurns: NotRequired["bool | None"]
    """Fill `thread.turns`, with all their items."""


class ThreadReadResponse(TypedDict):
    """Result of `thread/read`."""
    thread: "Thread"
    """The thread."""


class ThreadRedactedNotification(TypedDict):
    """Params of `thread/redacted`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after the change."""


class ThreadRestoreParams(TypedDict):
    """Params of `thread/restore`."""
    handover: "Handover"
    """The JSON form of a handover."""
    cwd: NotRequired["str | None"]
    """The new thread's working folder. Default: the handover's."""


class ThreadResumeParams(TypedDict):
    """Params of `thread/resume`."""
    threadId: "ThreadId"
    """The thread."""
    excludeTurns: NotRequired["bool | None"]
    """Leave `thread.turns` empty, to read them in pages."""
    afterSeq: NotRequired["int | None"]
    """Replay the changes after this one as notifications, and return no turns."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""
    cwd: NotRequired["str | None"]
    """The working folder. A relative one starts from the connection's own."""
    sandbox: NotRequired["SandboxMode | None"]
    """A short way to give `sandboxPolicy`."""
    model: NotRequired["str | None"]
    """The model's name."""
    modelProvider: NotRequired["str | None"]
    """Who serves the model."""
    effort: NotRequired["str | None"]
    """How hard the model should reason."""
    summary: NotRequired["str | None"]
    """How much of its reasoning the model should summarise."""
    serviceTier: NotRequired["str | None"]
    """The provider's service tier."""
    personality: NotRequired["str | None"]
    """The manner that the agent should take."""
    baseInstructions: NotRequired["str | None"]
    """The system prompt."""
    developerInstructions: NotRequired["str | None"]
    """Instructions that follow the system prompt."""
    approvalPolicy: NotRequired["Any"]
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: NotRequired["str | None"]
    """Who answers requests for approval."""
    sandboxPolicy: NotRequired["Any"]
    """What the agent's commands may touch, in Codex's shape."""
    collaborationMode: NotRequired["Any"]
    """The mode of working, in Codex's shape."""
    dynamicTools: NotRequired["list[Any] | None"]
    """Tools that the client runs, in Codex's shape."""
    config: NotRequired["Any"]
    """Any other settings for the agent."""
    agent: NotRequired["str | None"]
    """The name of the attached agent that is to answer the thread. An empty text clears it."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted. It replaces the whole policy."""


class ThreadResumeResponse(TypedDict):
    """Result of `thread/resume`."""
    thread: "Thread"
    """The thread."""
    model: "str"
    """The model's name, or `none`."""
    modelProvider: "str"
    """Who serves the model, or `none`."""
    reasoningEffort: "str | None"
    """How hard the model should reason."""
    serviceTier: "str | None"
    """The provider's service tier."""
    cwd: "str"
    """The working folder."""
    approvalPolicy: "Any"
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: "str"
    """Who answers requests for approval."""
    sandbox: "Any"
    """What the agent's commands may touch, in Codex's shape."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted."""
    seq: "int"
    """The thread's `seq`."""
    turnsBackwardsCursor: "str | None"
    """A cursor for `thread/turns/list`, descending from the latest turn."""
    itemsBackwardsCursor: "str | None"
    """A cursor for `thread/items/list`, descending from the latest item."""
    resync: "bool"
    """The changes after `afterSeq` cannot be replayed: read the thread afresh."""
    agent: NotRequired["str | None"]
    """The agent that the thread has picked by name, if it has."""


class ThreadRevertParams(TypedDict):
    """Params of `thread/revert`."""
    threadId: "ThreadId"
    """The thread."""
    beforeTurnId: "TurnId"
    """The first turn to leave behind."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""
    keepPins: NotRequired["bool | None"]
    """Whether the items that stay on the path keep the pins and labels that they have now. Default: they get those that they had at that point."""


class ThreadRevertResponse(TypedDict):
    """Result of `thread/revert`."""
    thread: "Thread"
    """The thread, without its turns."""
    turnsBackwardsCursor: "str | None"
    """A cursor for `thread/turns/list`, descending from the latest turn."""
    itemsBackwardsCursor: "str | None"
    """A cursor for `thread/items/list`, descending from the latest item."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadRevertedNotification(TypedDict):
    """Params of `thread/reverted`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadSearchParams(TypedDict):
    """Params of `thread/search`."""
    searchTerm: "str"
    """A substring of a user or agent message, in any letter case."""
    cursor: NotRequired["str | None"]
    """Where to go on from: a cursor of an earlier page."""
    limit: NotRequired["int | None"]
    """The size of the page, from 1 to 100. Default: 25."""
    sortKey: NotRequired["ThreadSortKey | None"]
    """What to order by. Default: `created_at`."""
    sortDirection: NotRequired["SortDirection | None"]
    """Default: `desc`."""
    sourceKinds: NotRequired["list[str] | None"]
    """As in `thread/list`."""
    archived: NotRequired["bool | None"]
    """Search the archived threads, in place of the others."""


class ThreadSearchResponse(TypedDict):
    """Result of `thread/search`."""
    data: "list[ThreadSearchResult]"
    """The threads that match, once each."""
    nextCursor: "str | None"
    """The cursor of the next page, or null at the end."""
    backwardsCursor: "str | None"
    """With the opposite `sortDirection`, a page that starts at this one's first entry."""


class ThreadSearchResult(TypedDict):
    """A thread that matches a search."""
    thread: "Thread"
    """The thread, without its turns."""
    snippet: "str"
    """The text around a match."""


class ThreadSetNameParams(TypedDict):
    """Params of `thread/name/set`."""
    threadId: "ThreadId"
    """The thread."""
    name: "str"
    """The title. It is trimmed, and may not be blank."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadSetNameResponse(TypedDict):
    """Result of `thread/name/set`."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadSettings(TypedDict):
    """A thread's settings, with a default wherever Codex's clients need a value."""
    cwd: "str"
    """The working folder."""
    model: "str"
    """The model's name, or `none`."""
    modelProvider: "str"
    """Who serves the model, or `none`."""
    effort: "str | None"
    """How hard the model should reason."""
    summary: "str | None"
    """How much of its reasoning the model should summarise."""
    serviceTier: "str | None"
    """The provider's service tier."""
    personality: "str | None"
    """The manner that the agent should take."""
    approvalPolicy: "Any"
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: "str"
    """Who answers requests for approval."""
    sandboxPolicy: "Any"
    """What the agent's commands may touch, in Codex's shape."""
    collaborationMode: "Any"
    """The mode of working, in Codex's shape."""
    agent: NotRequired["str | None"]
    """The name of the attached agent that answers the thread."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted."""


class ThreadSettingsUpdateParams(TypedDict):
    """Params of `thread/settings/update`. What is left out stays as it is."""
    threadId: "ThreadId"
    """The thread."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""
    cwd: NotRequired["str | None"]
    """The working folder. A relative one starts from the connection's own."""
    sandbox: NotRequired["SandboxMode | None"]
    """A short way to give `sandboxPolicy`."""
    model: NotRequired["str | None"]
    """The model's name."""
    modelProvider: NotRequired["str | None"]
    """Who serves the model."""
    effort: NotRequired["str | None"]
    """How hard the model should reason."""
    summary: NotRequired["str | None"]
    """How much of its reasoning the model should summarise."""
    serviceTier: NotRequired["str | None"]
    """The provider's service tier."""
    personality: NotRequired["str | None"]
    """The manner that the agent should take."""
    baseInstructions: NotRequired["str | None"]
    """The system prompt."""
    developerInstructions: NotRequired["str | None"]
    """Instructions that follow the system prompt."""
    approvalPolicy: NotRequired["Any"]
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: NotRequired["str | None"]
    """Who answers requests for approval."""
    sandboxPolicy: NotRequired["Any"]
    """What the agent's commands may touch, in Codex's shape."""
    collaborationMode: NotRequired["Any"]
    """The mode of working, in Codex's shape."""
    dynamicTools: NotRequired["list[Any] | None"]
    """Tools that the client runs, in Codex's shape."""
    config: NotRequired["Any"]
    """Any other settings for the agent."""
    agent: NotRequired["str | None"]
    """The name of the attached agent that is to answer the thread. An empty text clears it."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted. It replaces the whole policy."""


class ThreadSettingsUpdateResponse(TypedDict):
    """Result of `thread/settings/update`."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadSettingsUpdatedNotification(TypedDict):
    """Params of `thread/settings/updated`."""
    threadId: "ThreadId"
    """The thread."""
    threadSettings: "ThreadSettings"
    """Its settings."""
    seq: "int"
    """The thread's `seq` after this change."""


ThreadSortKey: TypeAlias = Union["Literal['created_at']", "Literal['updated_at']", "Literal['recency_at']", "Literal['section_position']"]
"""What threads are ordered by."""


class ThreadStartParams(TypedDict):
    """Params of `thread/start`."""
    ephemeral: NotRequired["bool | None"]
    """Keep the thread in memory only."""
    externalId: NotRequired["str | None"]
    """The caller's own key. If a thread has it already, that thread is returned."""
    metadata: NotRequired["Any"]
    """Any JSON object."""
    parentThreadId: NotRequired["ThreadId | None"]
    """The thread whose sub-agent this one records."""
    threadSource: NotRequired["str | None"]
    """The caller's own word for what the thread is."""
    projectId: NotRequired["str | None"]
    """The project to file it under."""
    cwd: NotRequired["str | None"]
    """The working folder. A relative one starts from the connection's own."""
    sandbox: NotRequired["SandboxMode | None"]
    """A short way to give `sandboxPolicy`."""
    model: NotRequired["str | None"]
    """The model's name."""
    modelProvider: NotRequired["str | None"]
    """Who serves the model."""
    effort: NotRequired["str | None"]
    """How hard the model should reason."""
    summary: NotRequired["str | None"]
    """How much of its reasoning the model should summarise."""
    serviceTier: NotRequired["str | None"]
    """The provider's service tier."""
    personality: NotRequired["str | None"]
    """The manner that the agent should take."""
    baseInstructions: NotRequired["str | None"]
    """The system prompt."""
    developerInstructions: NotRequired["str | None"]
    """Instructions that follow the system prompt."""
    approvalPolicy: NotRequired["Any"]
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: NotRequired["str | None"]
    """Who answers requests for approval."""
    sandboxPolicy: NotRequired["Any"]
    """What the agent's commands may touch, in Codex's shape."""
    collaborationMode: NotRequired["Any"]
    """The mode of working, in Codex's shape."""
    dynamicTools: NotRequired["list[Any] | None"]
    """Tools that the client runs, in Codex's shape."""
    config: NotRequired["Any"]
    """Any other settings for the agent."""
    agent: NotRequired["str | None"]
    """The name of the attached agent that is to answer the thread. An empty text clears it."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted. It replaces the whole policy."""
    owner: NotRequired["str | None"]
    """Whose thread it is: any name. Default: the parent's owner, or the token's."""
    subscribe: NotRequired["bool | None"]
    """Whether this connection subscribes to the thread. Default: true."""


ThreadStartReason: TypeAlias = Union["Literal['start']", "Literal['fork']", "Literal['import']", "Literal['restore']"]
"""How a thread came to be."""


class ThreadStartResponse(TypedDict):
    """Result of `thread/start`."""
    thread: "Thread"
    """The thread."""
    model: "str"
    """The model's name, or `none`."""
    modelProvider: "str"
    """Who serves the model, or `none`."""
    reasoningEffort: "str | None"
    """How hard the model should reason."""
    serviceTier: "str | None"
    """The provider's service tier."""
    cwd: "str"
    """The working folder."""
    approvalPolicy: "Any"
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: "str"
    """Who answers requests for approval."""
    sandbox: "Any"
    """What the agent's commands may touch, in Codex's shape."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted."""
    seq: "int"
    """The thread's `seq`."""
    created: NotRequired["bool"]
    """Whether this call made the thread, and did not find it by its `externalId`."""


class ThreadStartedNotification(TypedDict):
    """Params of `thread/started`."""
    thread: "Thread"
    """The thread, without its turns."""
    reason: "ThreadStartReason"
    """How it came to be."""
    seq: "int"
    """The thread's `seq`."""


class ThreadStatusNotLoaded(TypedDict):
    """Nobody has started or resumed it lately."""
    type: "Literal['notLoaded']"


class ThreadStatusIdle(TypedDict):
    """It is loaded, with no open turn."""
    type: "Literal['idle']"


class ThreadStatusSystemError(TypedDict):
    """Its last live turn failed."""
    type: "Literal['systemError']"


class ThreadStatusActive(TypedDict):
    """It has an open turn."""
    type: "Literal['active']"
    activeFlags: "list[ThreadActiveFlag]"
    """What the turn is waiting for."""


ThreadStatus: TypeAlias = Union[ThreadStatusNotLoaded, ThreadStatusIdle, ThreadStatusSystemError, ThreadStatusActive]
"""What a thread is doing."""


class ThreadStatusChangedNotification(TypedDict):
    """Params of `thread/status/changed`."""
    threadId: "ThreadId"
    """The thread."""
    status: "ThreadStatus"
    """What it is doing now."""


class ThreadTokenUsage(TypedDict):
    """The tokens that a thread has used."""
    total: "TokenUsage"
    """By all its model calls."""
    last: "TokenUsage"
    """By the latest."""
    modelContextWindow: "int | None"
    """The model's window, where it is known."""


class ThreadTokenUsageUpdatedNotification(TypedDict):
    """Params of `thread/tokenUsage/updated`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    tokenUsage: "ThreadTokenUsage"
    """The tokens used."""
    seq: NotRequired["int | None"]
    """The thread's `seq` after this change. The report that follows `thread/resume` has none."""


class ThreadTreeChangedNotification(TypedDict):
    """Params of `thread/tree/changed`."""
    threadId: "ThreadId"
    """A thread whose `thread/tree` now reads differently."""


class ThreadTreeParams(TypedDict):
    """Params of `thread/tree`."""
    threadId: "ThreadId"
    """The thread."""
    excludeThreads: NotRequired["bool | None"]
    """Give only the thread's own branches, at a cost that does not grow with its family."""


class ThreadTreeResponse(TypedDict):
    """Result of `thread/tree`."""
    threads: "list[TreeThread]"
    """The family: the threads that forks connect to this one, and this one."""
    branches: "list[TreeBranch]"
    """This thread's own branches: its path, and those that it left."""


class ThreadTurnsListParams(TypedDict):
    """Params of `thread/turns/list`."""
    threadId: "ThreadId"
    """The thread."""
    cursor: NotRequired["str | None"]
    """Where to go on from: a cursor of an earlier page."""
    limit: NotRequired["int | None"]
    """The size of the page, from 1 to 100. Default: 25."""
    sortDirection: NotRequired["SortDirection | None"]
    """Default: `desc`."""
    itemsView: NotRequired["TurnItemsView | None"]
    """How many of each turn's items to give. Default: `summary`."""


class ThreadTurnsListResponse(TypedDict):
    """Result of `thread/turns/list`."""
    data: "list[Turn]"
    """The turns."""
    nextCursor: "str | None"
    """The cursor of the next page, or null at the end."""
    backwardsCursor: "str | None"
    """With the opposite `sortDirection`, a page that starts at this one's first entry."""


class ThreadUnarchiveParams(TypedDict):
    """Params of `thread/unarchive`."""
    threadId: "ThreadId"
    """The thread."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class ThreadUnarchiveResponse(TypedDict):
    """Result of `thread/unarchive`."""
    thread: "Thread"
    """The thread, without its turns."""
    seq: "int"
    """The thread's `seq` after the write."""


class ThreadUnarchivedNotification(TypedDict):
    """Params of `thread/unarchived`."""
    threadId: "ThreadId"
    """The thread."""
    seq: "int"
    """The thread's `seq` after this change."""


class ThreadUnguardParams(TypedDict):
    """Params of `thread/unguard`."""
    threadId: "ThreadId"
    """The thread."""


class ThreadUnguardResponse(TypedDict):
    """Result of `thread/unguard`."""


class ThreadUnsubscribeParams(TypedDict):
    """Params of `thread/unsubscribe`."""
    threadId: "ThreadId"
    """The thread."""


class ThreadUnsubscribeResponse(TypedDict):
    """Result of `thread/unsubscribe`."""
    status: "ThreadUnsubscribeStatus"
    """What was found."""


ThreadUnsubscribeStatus: TypeAlias = Union["Literal['notLoaded']", "Literal['notSubscribed']", "Literal['unsubscribed']"]
"""What `thread/unsubscribe` found."""


class ThreadUpdatedNotification(TypedDict):
    """Params of `thread/updated`."""
    thread: "Thread"
    """The thread as it now stands, without its turns."""


class TokenCreateParams(TypedDict):
    """Params of `token/create`. A member that is not known is refused, since a misspelt limit would give a token more than was meant."""
    name: "str"
    """What it is listed, logged and revoked by. No other token may have it."""
    owner: NotRequired["str | None"]
    """Whose threads it is confined to. Without one it reaches the whole store."""
    readOnly: NotRequired["bool | None"]
    """Whether it may only read."""
    expiresAt: NotRequired["int | None"]
    """When it stops working, in Unix seconds. Default: never."""
    sharedAgents: NotRequired["bool | None"]
    """Whether an owner's turns may use the operator's agents and model."""
    requestsPerSecond: NotRequired["int | None"]
    """The requests that it may make in a second, on each node. Default: 1,000 with an owner, and otherwise no limit."""
    maxConnections: NotRequired["int | None"]
    """The connections that it may have open, on each node. Default: 64 with an owner, and otherwise no limit."""


class TokenCreateResponse(TypedDict):
    """Result of `token/create`."""
    token: "str"
    """The secret. It is given this once: the store keeps only its digest."""


class TokenInfo(TypedDict):
    """What a token allows."""
    name: "str"
    """Its name."""
    owner: "str | None"
    """Whose threads it is confined to."""
    readOnly: "bool"
    """Whether it may only read."""
    sharedAgents: "bool"
    """Whether its turns may use the operator's agents and model."""
    createdAt: "int"
    """When it was made, in Unix seconds."""
    expiresAt: "int | None"
    """When it stops working, in Unix seconds."""
    requestsPerSecond: "int | None"
    """The requests that it may make in a second, on each node."""
    maxConnections: "int | None"
    """The connections that it may have open, on each node."""


class TokenListParams(TypedDict):
    """Params of `token/list`."""


class TokenListResponse(TypedDict):
    """Result of `token/list`."""
    data: "list[TokenInfo]"
    """The tokens that work, by name."""


class TokenRevokeParams(TypedDict):
    """Params of `token/revoke`."""
    name: "str"
    """The token's name."""


class TokenRevokeResponse(TypedDict):
    """Result of `token/revoke`."""


class TokenUsage(TypedDict):
    """Tokens that a model read and wrote."""
    totalTokens: NotRequired["int"]
    """Input and output together."""
    inputTokens: NotRequired["int"]
    """Tokens read, cached ones included."""
    cachedInputTokens: NotRequired["int"]
    """Input tokens read from the provider's cache."""
    cacheWriteInputTokens: NotRequired["int"]
    """Input tokens written to the provider's cache."""
    outputTokens: NotRequired["int"]
    """Tokens written, reasoning included."""
    reasoningOutputTokens: NotRequired["int"]
    """Output tokens spent on reasoning."""


class ToolOutputInputText(TypedDict):
    """Text."""
    type: "Literal['inputText']"
    text: "str"
    """The text."""


class ToolOutputInputImage(TypedDict):
    """An image."""
    type: "Literal['inputImage']"
    imageUrl: "str"
    """A web address, or a `data:` URL."""


class ToolOutputInputAudio(TypedDict):
    """Sound."""
    type: "Literal['inputAudio']"
    audioUrl: "str"
    """A web address, or a `data:` URL."""


ToolOutput: TypeAlias = Union[ToolOutputInputText, ToolOutputInputImage, ToolOutputInputAudio]
"""One part of a tool's answer."""


class ToolRequestUserInputAnswer(TypedDict):
    """The user's answer to one question."""
    answers: "list[str]"
    """What was chosen or typed."""


class ToolRequestUserInputOption(TypedDict):
    """An answer to choose."""
    label: "str"
    """The answer."""
    description: "str"
    """What choosing it means."""


class ToolRequestUserInputParams(TypedDict):
    """Params of `item/tool/requestUserInput`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    itemId: "ItemId"
    """The call that asks."""
    questions: "list[ToolRequestUserInputQuestion]"
    """What is asked."""
    isBlocking: NotRequired["bool | None"]
    """Whether the turn waits for the answers."""


class ToolRequestUserInputQuestion(TypedDict):
    """A question for the user."""
    id: "str"
    """The key of its answer."""
    header: "str"
    """A short title."""
    question: "str"
    """The question."""
    options: NotRequired["list[ToolRequestUserInputOption] | None"]
    """Answers to choose from."""


class ToolRequestUserInputResponse(TypedDict):
    """Result of `item/tool/requestUserInput`."""
    answers: "dict[str, ToolRequestUserInputAnswer]"
    """The answers, by the id of their question."""


class TreeBranch(TypedDict):
    """A path that a thread is on, or once was."""
    branchPoint: "BranchPoint | None"
    """The last item that it shares with the branch that it grew from."""
    lastTurnId: "TurnId | None"
    """Its last turn."""
    lastItemId: "ItemId | None"
    """Its last item, which `thread/checkout` returns to."""
    preview: "str"
    """The start of what was first said on it."""
    itemCount: "int"
    """The number of items on it."""
    active: "bool"
    """Whether the thread's head is on it."""


class TreeThread(TypedDict):
    """A thread of a family."""
    thread: "Thread"
    """The thread, without its turns."""
    forkedFromId: "ThreadId | None"
    """The thread that it is a fork of."""
    branchPoint: "BranchPoint | None"
    """The last item that it took from its source."""


class Turn(TypedDict):
    """One request from the user, and all that the agent did about it."""
    id: "TurnId"
    """The turn's id. A fork keeps it."""
    items: "list[ThreadItem]"
    """The items that `itemsView` selects, oldest first."""
    itemsView: "TurnItemsView"
    """How many of the turn's items `items` holds."""
    status: "TurnStatus"
    """Whether it is running, or how it ended."""
    error: "TurnError | None"
    """Why it failed."""
    startedAt: "int | None"
    """When it started, in Unix seconds."""
    completedAt: "int | None"
    """When it ended, in Unix seconds."""
    durationMs: "int | None"
    """How long it ran."""
    usage: NotRequired["TokenUsage | None"]
    """The tokens that its model calls used, where they were reported."""


class TurnCloseParams(TypedDict):
    """Params of `turn/close`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The open turn."""
    status: NotRequired["TurnStatus | None"]
    """How it ended. Default: `completed`, or `failed` if there is an `error`."""
    error: NotRequired["TurnError | None"]
    """Why it failed."""
    usage: NotRequired["Any"]
    """The tokens of the latest model call, which correct the size of the context: a `TokenUsage`, or with a provider's `format` that API's own `usage` object."""
    format: NotRequired["Format | None"]
    """The shape of `usage`. Default: `items`."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class TurnCloseResponse(TypedDict):
    """Result of `turn/close`."""
    turn: "Turn"
    """The turn, with its first user message and its last agent message."""
    seq: "int"
    """The thread's `seq` after the write."""


class TurnCompletedNotification(TypedDict):
    """Params of `turn/completed`."""
    threadId: "ThreadId"
    """The thread."""
    turn: "Turn"
    """The turn, with its last agent message if it has one."""
    seq: "int"
    """The thread's `seq` after this change."""


class TurnDiffUpdatedNotification(TypedDict):
    """Params of `turn/diff/updated`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    diff: "str"
    """All the turn's edits so far, as a unified diff."""


class TurnError(TypedDict):
    """Why a turn failed."""
    message: "str"
    """The cause, for people."""
    codexErrorInfo: NotRequired["Any"]
    """The cause as one of Codex's error codes, such as `\"contextWindowExceeded\"`."""
    additionalDetails: NotRequired["str | None"]
    """More about the cause."""


TurnId: TypeAlias = str
"""A turn's id: up to 256 bytes, unique on its thread's path."""


class TurnInterruptParams(TypedDict):
    """Params of `turn/interrupt`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The running turn."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class TurnInterruptResponse(TypedDict):
    """Result of `turn/interrupt`."""
    seq: "int"
    """The thread's `seq` after the write."""


TurnItemsView: TypeAlias = Union["Literal['notLoaded']", "Literal['summary']", "Literal['full']"]
"""How many of a turn's items are given."""


class TurnOpenParams(TypedDict):
    """Params of `turn/open`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: NotRequired["TurnId | None"]
    """The caller's own id for the turn. The last turn's id continues it, and takes it over."""
    detached: NotRequired["bool | None"]
    """Give the turn no owner, so that it outlives this connection."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class TurnOpenResponse(TypedDict):
    """Result of `turn/open`."""
    turn: "Turn"
    """The turn, without its items."""
    seq: "int"
    """The thread's `seq` after the write."""


class TurnPlanStep(TypedDict):
    """A step of a plan."""
    step: "str"
    """What is to be done."""
    status: "TurnPlanStepStatus"
    """How far it has got."""


TurnPlanStepStatus: TypeAlias = Union["Literal['pending']", "Literal['inProgress']", "Literal['completed']"]
"""How far a step of a plan has got."""


class TurnPlanUpdatedNotification(TypedDict):
    """Params of `turn/plan/updated`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn."""
    explanation: NotRequired["str | None"]
    """Why the plan changed."""
    plan: "list[TurnPlanStep]"
    """The steps."""


class TurnRecordParams(TypedDict):
    """Params of `turn/record`."""
    threadId: "ThreadId"
    """The thread."""
    items: "list[MessageInput]"
    """What was said and done, in order."""
    format: NotRequired["Format | None"]
    """The shape of `items` and `usage`. Default: `items`."""
    turnId: NotRequired["TurnId | None"]
    """The caller's own id for the turn, which makes a retry safe."""
    status: NotRequired["TurnStatus | None"]
    """How it ended. Default: `completed`, or `failed` if there is an `error`."""
    error: NotRequired["TurnError | None"]
    """Why it failed."""
    usage: NotRequired["Any"]
    """The tokens of the latest model call, which correct the size of the context: a `TokenUsage`, or with a provider's `format` that API's own `usage` object."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class TurnRecordResponse(TypedDict):
    """Result of `turn/record`."""
    turn: "Turn"
    """The turn, with all its items and their ids."""
    seq: "int"
    """The thread's `seq` after the write."""


class TurnRunParams(TypedDict):
    """Params of `turn/run`."""
    threadId: "ThreadId"
    """The thread."""
    turnId: "TurnId"
    """The turn, which is open and belongs to this agent."""
    input: "list[UserInput]"
    """The user's message, which is already stored."""
    settings: "Settings"
    """The thread's settings."""
    outputSchema: NotRequired["Any"]
    """A JSON Schema that the final answer must fit."""


class TurnStartParams(TypedDict):
    """Params of `turn/start`. Settings apply to this turn and to later ones."""
    threadId: "ThreadId"
    """The thread."""
    input: "list[UserInput]"
    """The user's message, as `UserInput` parts."""
    clientUserMessageId: NotRequired["str | None"]
    """The caller's own key for the message, which makes a retry safe."""
    beforeTurnId: NotRequired["TurnId | None"]
    """Revert to before this turn first, in the same write."""
    outputSchema: NotRequired["Any"]
    """A JSON Schema that the final answer must fit."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""
    cwd: NotRequired["str | None"]
    """The working folder. A relative one starts from the connection's own."""
    sandbox: NotRequired["SandboxMode | None"]
    """A short way to give `sandboxPolicy`."""
    model: NotRequired["str | None"]
    """The model's name."""
    modelProvider: NotRequired["str | None"]
    """Who serves the model."""
    effort: NotRequired["str | None"]
    """How hard the model should reason."""
    summary: NotRequired["str | None"]
    """How much of its reasoning the model should summarise."""
    serviceTier: NotRequired["str | None"]
    """The provider's service tier."""
    personality: NotRequired["str | None"]
    """The manner that the agent should take."""
    baseInstructions: NotRequired["str | None"]
    """The system prompt."""
    developerInstructions: NotRequired["str | None"]
    """Instructions that follow the system prompt."""
    approvalPolicy: NotRequired["Any"]
    """When the agent must ask first, in Codex's shape."""
    approvalsReviewer: NotRequired["str | None"]
    """Who answers requests for approval."""
    sandboxPolicy: NotRequired["Any"]
    """What the agent's commands may touch, in Codex's shape."""
    collaborationMode: NotRequired["Any"]
    """The mode of working, in Codex's shape."""
    dynamicTools: NotRequired["list[Any] | None"]
    """Tools that the client runs, in Codex's shape."""
    config: NotRequired["Any"]
    """Any other settings for the agent."""
    agent: NotRequired["str | None"]
    """The name of the attached agent that is to answer the thread. An empty text clears it."""
    compaction: NotRequired["CompactionPolicy | None"]
    """When and how the context is compacted. It replaces the whole policy."""


class TurnStartResponse(TypedDict):
    """Result of `turn/start`."""
    turn: "Turn"
    """The turn, as it starts."""
    seq: "int"
    """The thread's `seq` after the write."""


class TurnStartedNotification(TypedDict):
    """Params of `turn/started`."""
    threadId: "ThreadId"
    """The thread."""
    turn: "Turn"
    """The turn, without its items."""
    seq: "int"
    """The thread's `seq` after this change."""


TurnStatus: TypeAlias = Union["Literal['completed']", "Literal['interrupted']", "Literal['failed']", "Literal['inProgress']"]
"""Whether a turn is running, or how it ended."""


class TurnSteerParams(TypedDict):
    """Params of `turn/steer`."""
    threadId: "ThreadId"
    """The thread."""
    expectedTurnId: "TurnId"
    """The running turn."""
    input: "list[UserInput]"
    """The user's message, as `UserInput` parts."""
    clientUserMessageId: NotRequired["str | None"]
    """The caller's own key for the message, which makes a retry safe."""
    expectedSeq: NotRequired["int | None"]
    """Refuse with `conflict` unless the thread is at this `seq`."""


class TurnSteerResponse(TypedDict):
    """Result of `turn/steer`."""
    turnId: "TurnId"
    """The running turn."""
    seq: "int"
    """The thread's `seq` after the write."""


UsageGroup: TypeAlias = Union["Literal['day']", "Literal['model']", "Literal['cwd']", "Literal['owner']", "Literal['thread']"]
"""What model calls can be grouped by."""


class UsageKey(TypedDict):
    """Has a member for each entry of `groupBy`, except where the calls have no model or no owner."""
    day: NotRequired["str | None"]
    """As `2026-03-01`."""
    model: NotRequired["str | None"]
    """The model's name."""
    cwd: NotRequired["str | None"]
    """The working folder."""
    owner: NotRequired["str | None"]
    """The owner."""
    thread: NotRequired["ThreadId | None"]
    """The thread's id."""


class UsageReadParams(TypedDict):
    """Params of `usage/read`. A model call must pass every filter."""
    threadId: NotRequired["ThreadId | None"]
    """Only the calls that were made in this thread: not those that it inherited, nor its sub-agents'."""
    owner: NotRequired["str | None"]
    """Only this owner's."""
    under: NotRequired["str | None"]
    """Only those that were made in this folder, or below it."""
    since: NotRequired["int | None"]
    """Only from this time on, in Unix seconds."""
    until: NotRequired["int | None"]
    """Only before this time, in Unix seconds."""
    groupBy: NotRequired["list[UsageGroup] | None"]
    """What each row stands for. Default: one row for all."""
    timeZone: NotRequired["str | None"]
    """Where a day begins: a name such as `Europe/Berlin`, or an offset such as `+05:30`. Default: UTC."""


class UsageReadResponse(TypedDict):
    """Result of `usage/read`."""
    data: "list[UsageRow]"
    """By day if there are days, and then with the most tokens first. Empty if no call passes."""


class UsageRow(TypedDict):
    """The sum of one group of model calls."""
    key: "UsageKey"
    """What they have in common."""
    usage: "TokenUsage"
    """Their tokens."""


class UserInputText(TypedDict):
    """Text."""
    type: "Literal['text']"
    text: "str"
    """The text."""
    text_elements: NotRequired["list[Any]"]
    """Spans of the text that an editor draws specially."""


class UserInputImage(TypedDict):
    """An image, by `url` or by `fileId`."""
    type: "Literal['image']"
    url: NotRequired["str | None"]
    """A web address, or a `data:` URL."""
    fileId: NotRequired["str | None"]
    """A file at the provider."""
    detail: NotRequired["str | None"]
    """The resolution that the model should see it in."""


class UserInputLocalImage(TypedDict):
    """An image on the user's machine. The server does not open it."""
    type: "Literal['localImage']"
    path: "str"
    """The image's file."""


class UserInputAudio(TypedDict):
    """Sound, by `url` or by `fileId`."""
    type: "Literal['audio']"
    url: NotRequired["str | None"]
    """A web address, or a `data:` URL."""
    fileId: NotRequired["str | None"]
    """A file at the provider."""


class UserInputLocalAudio(TypedDict):
    """Sound on the user's machine. The server does not open it."""
    type: "Literal['localAudio']"
    path: "str"
    """The recording's file."""


class UserInputSkill(TypedDict):
    """A skill that the user invoked."""
    type: "Literal['skill']"
    name: "str"
    """The skill's name."""
    path: "str"
    """Where it is defined."""


class UserInputMention(TypedDict):
    """Something that the user pointed at."""
    type: "Literal['mention']"
    name: "str"
    """How it was named."""
    path: "str"
    """Where it is."""


UserInput: TypeAlias = Union[UserInputText, UserInputImage, UserInputLocalImage, UserInputAudio, UserInputLocalAudio, UserInputSkill, UserInputMention]
"""One part of a user's message."""


class UserMessageInput(TypedDict):
    """What the user said."""
    type: "Literal['userMessage']"
    id: NotRequired["ItemId"]
    content: "list[UserInput]"
    """Text, images and mentions, in order."""
    clientId: NotRequired["str | None"]
    """The `clientUserMessageId` that it was sent with."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class UserMessageItem(TypedDict):
    """What the user said."""
    type: "Literal['userMessage']"
    id: "ItemId"
    content: "list[UserInput]"
    """Text, images and mentions, in order."""
    clientId: NotRequired["str | None"]
    """The `clientUserMessageId` that it was sent with."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


ValidationStatus: TypeAlias = Union["Literal['passed']", "Literal['failed']", "Literal['unverified']"]
"""What the record shows of a check."""


Verdict: TypeAlias = Union["Literal['kept']", "Literal['dropped']", "Literal['unknown']"]
"""What became of a fact."""


class WarningNotification(TypedDict):
    """Params of `warning`."""
    threadId: "ThreadId | None"
    """The thread that it concerns."""
    message: "str"
    """The warning, for people."""


class WebSearchInput(TypedDict):
    """A web search."""
    type: "Literal['webSearch']"
    id: NotRequired["ItemId"]
    query: "str"
    """What was searched for."""
    action: NotRequired["Any"]
    """The search, page visit or look-up in a page that was made."""
    results: NotRequired["list[Any] | None"]
    """What was found."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""


class WebSearchItem(TypedDict):
    """A web search."""
    type: "Literal['webSearch']"
    id: "ItemId"
    query: "str"
    """What was searched for."""
    action: NotRequired["Any"]
    """The search, page visit or look-up in a page that was made."""
    results: NotRequired["list[Any] | None"]
    """What was found."""
    startedAtMs: NotRequired["int | None"]
    """When it started, in Unix milliseconds, if the writer said so."""
    completedAtMs: NotRequired["int | None"]
    """When it was completed, in Unix milliseconds, if the writer said so."""
