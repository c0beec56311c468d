// Generated from threadle's JSON Schema by `cargo run -- app-server regenerate --out .`. Do not edit.

/** A connection's offer to answer turns. */
export interface Agent {
  /** The name that threads pick it by. */
  name: string;
  /** The only thread that it answers. */
  threadId: ThreadId | null;
  /** The folder whose threads it answers. */
  cwd: string | null;
}

/** Params of `agent/attach`. */
export interface AgentAttachParams {
  /** The name that threads pick the agent by. */
  name: string;
  /** Answer this thread only. */
  threadId?: ThreadId | null;
  /** Answer only the threads that work in this folder, or below it. */
  cwd?: string | null;
}

/** Result of `agent/attach`. */
export interface AgentAttachResponse {
  /** The offer, as `agent/list` shows it. */
  agent: Agent;
}

/** Params of `turn/interrupt`, as an agent is told of it. */
export interface AgentInterruptParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn to stop working on. */
  turnId: TurnId;
}

/** Params of `agent/list`. */
export type AgentListParams = Record<string, never>;

/** Result of `agent/list`. */
export interface AgentListResponse {
  /** The attached agents. */
  data: Agent[];
}

/** Params of `item/agentMessage/delta`. */
export interface AgentMessageDeltaNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** Text to add to the message. */
  delta: string;
}

/** What the agent said. */
export interface AgentMessageInput {
  type: "agentMessage";
  id?: ItemId;
  /** The message, as Markdown. */
  text: string;
  /** Whether this is the answer or a remark on the way. */
  phase?: MessagePhase | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** What the agent said. */
export interface AgentMessageItem {
  type: "agentMessage";
  id: ItemId;
  /** The message, as Markdown. */
  text: string;
  /** Whether this is the answer or a remark on the way. */
  phase?: MessagePhase | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** An agent's acknowledgement. It sends this at once, and then does the work. */
export type AgentResponse = Record<string, never>;

/** Params of `turn/steer`, as an agent is told of it. */
export interface AgentSteerParams {
  /** The thread. */
  threadId: ThreadId;
  /** The running turn. */
  turnId: TurnId;
  /** The same as `turnId`. */
  expectedTurnId: TurnId;
  /** The user's message, which is already stored. */
  input: UserInput[];
}

/** The answer to a request for approval. */
export type ApprovalDecision =
  /** Go ahead. */
  | "accept"
  /** Go ahead, and do not ask about the like again. */
  | "acceptForSession"
  /** Do not, but go on with the turn. */
  | "decline"
  /** Do not, and stop the turn. */
  | "cancel"
  /** A decision that also amends a policy, in Codex's shape. */
  | object;

/** A tool's session that was written from a thread, or that a client drives for it.  `thread/import` with the `externalId` `TOOL:SESSION` adds to that thread, and makes no other. */
export interface Binding {
  /** The tool, such as `claude-code`. */
  tool: string;
  /** The tool's own id for the session. */
  sessionId: string;
  /** Whether a client records the session's turns as they happen, so that it is never imported. */
  driven?: boolean;
  /** The thread's `seq` that the session has been brought up to. */
  seq?: number | null;
  /** The file that holds the session. The server never opens it. */
  path?: string | null;
  /** The history that was written into the session: one seed for each version of its file, the oldest first. */
  seeds?: Seed[];
  /** When it was last bound, in Unix milliseconds. The server sets it. */
  boundAtMs?: number;
}

/** The item after which two paths part. */
export interface BranchPoint {
  /** The turn. */
  turnId: TurnId;
  /** The item. */
  itemId: ItemId;
}

/** What happened on a branch that the thread left. */
export interface BranchSummaryInput {
  type: "branchSummary";
  id?: ItemId;
  /** The summary. */
  summary: string;
  /** The last item of that branch. */
  fromItemId: ItemId;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** What happened on a branch that the thread left. */
export interface BranchSummaryItem {
  type: "branchSummary";
  id: ItemId;
  /** The summary. */
  summary: string;
  /** The last item of that branch. */
  fromItemId: ItemId;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** What to tell the model of a path that is left behind. */
export type BranchSummaryRequest =
  /** The summary. */
  | string
  /** Whether to have one made. */
  | boolean;

/** A client's identity. */
export interface ClientInfo {
  /** Its name, which becomes the `originator` of the threads that it starts. */
  name: string;
  /** Its name for people. */
  title?: string | null;
  /** Its version. */
  version: string;
}

/** A call that starts or addresses another agent. */
export interface CollabAgentToolCallInput {
  type: "collabAgentToolCall";
  id?: ItemId;
  /** The operation, such as `spawnAgent`, `sendInput` or `wait`. */
  tool: string;
  /** How far it has got. */
  status?: ItemStatus;
  /** The calling thread. */
  senderThreadId: string;
  /** The threads addressed. */
  receiverThreadIds?: string[];
  /** What they were told. */
  prompt?: string | null;
  /** The model asked for. */
  model?: string | null;
  /** Each receiver's last known `{status, message}`, by thread id. */
  agentsStates?: object;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A call that starts or addresses another agent. */
export interface CollabAgentToolCallItem {
  type: "collabAgentToolCall";
  id: ItemId;
  /** The operation, such as `spawnAgent`, `sendInput` or `wait`. */
  tool: string;
  /** How far it has got. */
  status: ItemStatus;
  /** The calling thread. */
  senderThreadId: string;
  /** The threads addressed. */
  receiverThreadIds: string[];
  /** What they were told. */
  prompt?: string | null;
  /** The model asked for. */
  model?: string | null;
  /** Each receiver's last known `{status, message}`, by thread id. */
  agentsStates: object;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A shell command and its output. */
export interface CommandExecutionInput {
  type: "commandExecution";
  id?: ItemId;
  /** The command line. */
  command: string;
  /** The folder that it ran in. */
  cwd?: string;
  /** How far it has got. */
  status?: ItemStatus;
  /** What the command does, as its harness understood it. */
  commandActions?: unknown[];
  /** Standard output and standard error, interleaved. */
  aggregatedOutput?: string | null;
  /** The exit code. */
  exitCode?: number | null;
  /** How long it ran. */
  durationMs?: number | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A shell command and its output. */
export interface CommandExecutionItem {
  type: "commandExecution";
  id: ItemId;
  /** The command line. */
  command: string;
  /** The folder that it ran in. */
  cwd: string;
  /** How far it has got. */
  status: ItemStatus;
  /** What the command does, as its harness understood it. */
  commandActions: unknown[];
  /** Standard output and standard error, interleaved. */
  aggregatedOutput?: string | null;
  /** The exit code. */
  exitCode?: number | null;
  /** How long it ran. */
  durationMs?: number | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Params of `item/commandExecution/outputDelta`. */
export interface CommandExecutionOutputDeltaNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** Text to add to the output. */
  delta: string;
}

/** Params of `item/commandExecution/requestApproval`. */
export interface CommandExecutionRequestApprovalParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The `commandExecution` item. */
  itemId: ItemId;
  /** When the agent asked, in Unix milliseconds. */
  startedAtMs?: number | null;
  /** The command. */
  command?: string | null;
  /** The folder that it would run in. */
  cwd?: string | null;
  /** Why it needs approval. */
  reason?: string | null;
}

/** Result of `item/commandExecution/requestApproval`. */
export interface CommandExecutionRequestApprovalResponse {
  /** The user's answer. */
  decision: ApprovalDecision;
}

/** What one compaction kept and dropped. */
export interface CompactionAudit {
  /** Its `contextCompaction` item. */
  itemId: ItemId;
  /** How its summary was made. */
  strategy: CompactionStrategy | null;
  /** The size of the context before it, if threadle made it. */
  tokensBefore: number | null;
  /** The size after it. */
  tokensAfter: number | null;
  /** What the context held before it, oldest first. */
  facts: Fact[];
}

/** When and how a thread's context is compacted. */
export interface CompactionPolicy {
  /** The model's window, in tokens. With none known, nothing is automatic. */
  contextWindow?: number | null;
  /** The room to leave free. Default: 16,384 or a quarter of the window, whichever is less. */
  reserveTokens?: number | null;
  /** The tail to keep word for word. Default: 20,000 or half the target, whichever is less. */
  keepRecentTokens?: number | null;
  /** The size to compact to. Default: half the window. */
  targetTokens?: number | null;
  /** Tokens that each request carries beside the context, such as tool definitions. */
  overheadTokens?: number | null;
  /** How the summary is made. Default: `extractive`. */
  strategy?: CompactionStrategy | null;
  /** Whether to compact when the context passes `contextWindow - reserveTokens`. Default: true. */
  auto?: boolean | null;
  /** For the strategy `model`, a prompt in place of the standard one. */
  prompt?: string | null;
}

/** How a compaction's summary is made. */
export type CompactionStrategy =
  /** From the items themselves, deterministically and with no model. */
  | "extractive"
  /** By the model. */
  | "model"
  /** By the caller, or by the tool that the thread was imported from. */
  | "provided";

/** The settings that apply to a connection, under the keys of Codex's `config.toml`. */
export interface Config {
  /** The built-in runner's model. */
  model: string | null;
  /** The default window for automatic compaction, in tokens. */
  model_context_window: number | null;
}

/** Params of `config/read`. */
export type ConfigReadParams = Record<string, never>;

/** Result of `config/read`. */
export interface ConfigReadResponse {
  /** The settings that apply to this connection. */
  config: Config;
  /** Always empty. */
  origins: object;
}

/** Params of `configRequirements/read`. */
export type ConfigRequirementsReadParams = Record<string, never>;

/** Result of `configRequirements/read`. */
export interface ConfigRequirementsReadResponse {
  /** Always null: threadle imposes none. */
  requirements: unknown;
}

/** The point where the context was compacted. The history before it stays readable. */
export interface ContextCompactionInput {
  type: "contextCompaction";
  id?: ItemId;
  /** What stands in the context for the items that left it. */
  summary?: string | null;
  /** How the summary was made. */
  strategy?: CompactionStrategy | null;
  /** The first item of the tail that stayed in the context. */
  firstKeptItemId?: ItemId | null;
  /** A summary that its provider encrypted. */
  opaque?: OpaqueContent | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** The point where the context was compacted. The history before it stays readable. */
export interface ContextCompactionItem {
  type: "contextCompaction";
  id: ItemId;
  /** What stands in the context for the items that left it. */
  summary?: string | null;
  /** How the summary was made. */
  strategy?: CompactionStrategy | null;
  /** The first item of the tail that stayed in the context. */
  firstKeptItemId?: ItemId | null;
  /** A summary that its provider encrypted. */
  opaque?: OpaqueContent | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** An extension's own state, which branches with the thread. */
export interface CustomInput {
  type: "custom";
  id?: ItemId;
  /** The extension's name for this sort of item. */
  kind: string;
  /** Any JSON value. */
  data?: unknown;
  /** Whether the model is shown it. Default: false. */
  inContext?: boolean | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** An extension's own state, which branches with the thread. */
export interface CustomItem {
  type: "custom";
  id: ItemId;
  /** The extension's name for this sort of item. */
  kind: string;
  /** Any JSON value. */
  data: unknown;
  /** Whether the model is shown it. Default: false. */
  inContext?: boolean | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** One working folder, or any of several. */
export type CwdFilter =
  /** This folder. */
  | string
  /** Any of these. */
  | string[];

/** A call to a tool that the client defines. */
export interface DynamicToolCallInput {
  type: "dynamicToolCall";
  id?: ItemId;
  /** The group that the tool belongs to. */
  namespace?: string | null;
  /** The tool's name. */
  tool: string;
  /** The arguments. */
  arguments?: unknown;
  /** How far it has got. */
  status?: ItemStatus;
  /** The tool's answer. */
  contentItems?: ToolOutput[] | null;
  /** Whether the tool reported success. */
  success?: boolean | null;
  /** How long it ran. */
  durationMs?: number | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A call to a tool that the client defines. */
export interface DynamicToolCallItem {
  type: "dynamicToolCall";
  id: ItemId;
  /** The group that the tool belongs to. */
  namespace?: string | null;
  /** The tool's name. */
  tool: string;
  /** The arguments. */
  arguments: unknown;
  /** How far it has got. */
  status: ItemStatus;
  /** The tool's answer. */
  contentItems?: ToolOutput[] | null;
  /** Whether the tool reported success. */
  success?: boolean | null;
  /** How long it ran. */
  durationMs?: number | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Params of `item/tool/call`. */
export interface DynamicToolCallParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The `dynamicToolCall` item. */
  callId: ItemId;
  /** The tool's namespace. */
  namespace?: string | null;
  /** The tool's name. */
  tool: string;
  /** Its arguments. */
  arguments: unknown;
}

/** Result of `item/tool/call`. */
export interface DynamicToolCallResponse {
  /** What the tool returned. */
  contentItems: ToolOutput[];
  /** Whether it worked. */
  success: boolean;
}

/** The start of a review. */
export interface EnteredReviewModeInput {
  type: "enteredReviewMode";
  id?: ItemId;
  /** What is under review. */
  review: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** The start of a review. */
export interface EnteredReviewModeItem {
  type: "enteredReviewMode";
  id: ItemId;
  /** What is under review. */
  review: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** The cause of an error, for programs. A `conflict` over `expectedSeq` adds the thread's `seq`, `cannotCompact` adds `leastTokens`, `damaged` adds `cause`, `vetoed` adds `reason`, and `busy` over a token's rate adds `retryAfterMs`. */
export interface ErrorData {
  /** The cause. */
  kind: ErrorKind;
}

/** The cause of an error, for programs. Later versions may add kinds. */
export type ErrorKind =
  /** The message is not JSON. */
  | "parseError"
  /** The message is not a JSON-RPC request, or makes no sense at this point. */
  | "invalidRequest"
  /** There is no such method. */
  | "methodNotFound"
  /** A param is missing or wrong. */
  | "invalidParams"
  /** The connection has not called `initialize`. */
  | "notInitialized"
  /** The thread, turn or item does not exist. */
  | "notFound"
  /** The thread is not in the state that the request expects, or an id has other content. */
  | "conflict"
  /** The message or the answer is over a limit. */
  | "tooLarge"
  /** Something else is under way. The same request may work later. */
  | "busy"
  /** The thread is archived. */
  | "archived"
  /** This connection may not do that. */
  | "forbidden"
  /** No agent is attached and no model is set, so nothing can answer a turn. */
  | "noAgent"
  /** The request needs a model, and none is set, or it cannot be reached or refuses the key. */
  | "modelUnavailable"
  /** The model was called, and failed. */
  | "modelFailed"
  /** What must be kept is larger than the target. */
  | "cannotCompact"
  /** The disk is full. Nothing was written. */
  | "storageFull"
  /** The store could not be read or written. */
  | "storage"
  /** Stored data failed its check. */
  | "damaged"
  /** A guard of the thread refused. Nothing was changed. */
  | "vetoed"
  /** A fault in the server. */
  | "internal";

/** Params of `error`. */
export interface ErrorNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** What went wrong. */
  error: TurnError;
  /** Whether the turn goes on with another try. */
  willRetry: boolean;
}

/** The end of a review. */
export interface ExitedReviewModeInput {
  type: "exitedReviewMode";
  id?: ItemId;
  /** The findings. */
  review: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** The end of a review. */
export interface ExitedReviewModeItem {
  type: "exitedReviewMode";
  id: ItemId;
  /** The findings. */
  review: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Something that an agent may need to know later. */
export interface Fact {
  /** What sort of thing it is. */
  kind: FactKind;
  /** The sentence, path or command. */
  text: string;
  /** The item that it comes from. */
  itemId: ItemId;
  /** Whether the context still has it. */
  verdict: Verdict;
}

/** The sorts of fact. Later versions may add some. */
export type FactKind =
  /** A sentence of the user's that is worded as a rule. */
  | "constraint"
  /** Any other sentence of the user's. */
  | "statement"
  /** A choice that the agent announced. */
  | "decision"
  /** A file that a tool call changed. */
  | "file"
  /** A command that failed, or that checked something. */
  | "command";

/** Edits to files. */
export interface FileChangeInput {
  type: "fileChange";
  id?: ItemId;
  /** One change a file. */
  changes: FileUpdateChange[];
  /** How far it has got. */
  status?: ItemStatus;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Edits to files. */
export interface FileChangeItem {
  type: "fileChange";
  id: ItemId;
  /** One change a file. */
  changes: FileUpdateChange[];
  /** How far it has got. */
  status: ItemStatus;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Params of `item/fileChange/outputDelta`. */
export interface FileChangeOutputDeltaNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** Text to add to the output. */
  delta: string;
}

/** Params of `item/fileChange/patchUpdated`. */
export interface FileChangePatchUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** The edits so far. */
  changes: FileUpdateChange[];
}

/** Params of `item/fileChange/requestApproval`. */
export interface FileChangeRequestApprovalParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The `fileChange` item. */
  itemId: ItemId;
  /** When the agent asked, in Unix milliseconds. */
  startedAtMs?: number | null;
  /** Why it needs approval. */
  reason?: string | null;
  /** A folder that the agent would like to write in from now on. */
  grantRoot?: string | null;
}

/** Result of `item/fileChange/requestApproval`. */
export interface FileChangeRequestApprovalResponse {
  /** The user's answer. */
  decision: ApprovalDecision;
}

/** An edit to one file. */
export interface FileUpdateChange {
  /** The file. */
  path: string;
  /** What happened to it. */
  kind: PatchChangeKind;
  /** A unified diff, or the content of a new file. */
  diff: string;
}

/** Where an imported fork leaves its source. */
export interface ForkSource {
  /** The source's `externalId`. */
  externalId: string;
  /** The last item that the fork inherits, on any of the source's branches. */
  lastItemId: ItemId;
}

/** The shape that messages are written or read in. */
export type Format =
  /** threadle's typed items. */
  | "items"
  /** Input and output items of OpenAI's Responses API. */
  | "openaiResponses"
  /** Messages of OpenAI's Chat Completions API. */
  | "openaiChat"
  /** Messages of Anthropic's Messages API. */
  | "anthropic";

/** A tool's output that belongs to no recorded call. */
export interface FunctionCallOutputInput {
  type: "functionCallOutput";
  id?: ItemId;
  /** The tool's name. */
  name: string;
  /** The group that the tool belongs to. */
  namespace?: string | null;
  /** A text, or a list of Responses API content parts. */
  output: unknown;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A tool's output that belongs to no recorded call. */
export interface FunctionCallOutputItem {
  type: "functionCallOutput";
  id: ItemId;
  /** The tool's name. */
  name: string;
  /** The group that the tool belongs to. */
  namespace?: string | null;
  /** A text, or a list of Responses API content parts. */
  output: unknown;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Params of `account/read`. */
export type GetAccountParams = Record<string, never>;

/** Result of `account/read`. */
export interface GetAccountResponse {
  /** Always null: threadle has no accounts. */
  account: unknown;
  /** Always false. */
  requiresOpenaiAuth: boolean;
}

/** The state of a git repository. */
export interface GitInfo {
  /** The commit. */
  sha?: string | null;
  /** The branch. */
  branch?: string | null;
  /** The remote's address. */
  originUrl?: string | null;
}

/** Changes to a thread's `gitInfo`. Null clears a field; one that is left out stays. */
export interface GitInfoUpdate {
  /** The commit. */
  sha?: string | null;
  /** The branch. */
  branch?: string | null;
  /** The remote's address. */
  originUrl?: string | null;
}

/** What another agent needs in order to carry on. Likely secrets are masked. Lists are oldest first. */
export interface Handover {
  /** The version of this format. */
  version: number;
  /** The thread that it was made from, where its item ids can be read. */
  threadId?: ThreadId | null;
  /** That thread's name. */
  name?: string | null;
  /** Its working folder. */
  cwd?: string | null;
  /** Its goal. */
  goal?: string | null;
  /** The first user message that gives a task. */
  objective: string;
  /** The thread's developer instructions. */
  instructions?: string | null;
  /** Summaries by a model, a caller or another tool. */
  summaries?: HandoverNote[];
  /** Pinned items, and then the user's rules and other statements, word for word. */
  constraints?: HandoverNote[];
  /** The agent's choices, and the user's answers with what they answered. */
  decisions?: HandoverDecision[];
  /** What the agent reported after changing files, and its commits. */
  progress?: HandoverNote[];
  /** The files that tool calls changed. */
  files?: HandoverFile[];
  /** What was checked, and what was only claimed. */
  validation?: HandoverValidation[];
  /** The unfinished steps of the agent's plan. */
  nextSteps?: HandoverNote[];
  /** What is unsettled. */
  openQuestions?: HandoverNote[];
  /** Rules of the user's that may belong in a durable instruction file. */
  memoryCandidates?: HandoverNote[];
  /** The last user message, unless it is the first. */
  lastRequest?: HandoverNote | null;
  /** The agent's last message since then. */
  lastReply?: HandoverNote | null;
  /** What to tell the receiver. */
  resumePrompt?: string;
  /** How many of the `constraints`, from the first on, are pinned items. */
  pinned?: number;
  /** Those of the `constraints` that are standing rules, or that change one. */
  rules?: HandoverNote[];
  /** The user's earlier requests and questions, word for word. They may be done. */
  requests?: HandoverNote[];
  /** The files that were read, and the symbols that were touched in them and in the changed ones. */
  workingSet?: HandoverWorkingFile[];
  /** The step in progress, commands with no result, and the error being chased. */
  underWay?: HandoverNote[];
}

/** A handover in either form. */
export type HandoverContent =
  /** The Markdown form. */
  | string
  /** The JSON form. */
  | Handover;

/** A choice that was made. */
export interface HandoverDecision {
  /** The sentence that announced it. */
  text: string;
  /** The options that the sentence turns down. */
  rejected?: string[];
  /** The item that it comes from. */
  itemId?: ItemId | null;
}

/** A file that a tool call changed. */
export interface HandoverFile {
  /** The path, as the call gave it. */
  path: string;
  /** Whether the last change deleted it. */
  deleted?: boolean;
  /** The last call that changed it. */
  itemId?: ItemId | null;
}

/** The forms of a handover. */
export type HandoverFormat =
  /** A text to give to any agent. */
  | "markdown"
  /** An object that `thread/restore` reads. */
  | "json";

/** A line of a handover. */
export interface HandoverNote {
  /** The text. */
  text: string;
  /** The item that it comes from. */
  itemId?: ItemId | null;
}

/** A command's last run, or a claim of the agent's that no run bears out. */
export interface HandoverValidation {
  /** The claim, or the line of the command's output that says how it went. */
  claim: string;
  /** The command. */
  command?: string | null;
  /** Its exit code, if that was recorded and no later command hid it. */
  exitCode?: number | null;
  /** What the record shows. */
  status: ValidationStatus;
  /** Whether files were changed after the run. */
  stale?: boolean;
  /** The call, or the message with the claim. */
  itemId?: ItemId | null;
}

/** A file that the agent worked with. */
export interface HandoverWorkingFile {
  /** The path, relative to `cwd` if it lies there. Null for names that belong to no known file. */
  path?: string | null;
  /** Whether it was changed, and not only read. */
  changed?: boolean;
  /** The names that were used, the most and the most lately used first. */
  symbols?: string[];
  /** The last call that changed it, or else that read it. */
  itemId?: ItemId | null;
}

/** How a thread's history is read. */
export type HistoryMode =
  /** In pages, with `thread/turns/list` and `thread/items/list`. */
  | "paginated";

/** One piece of a hook prompt. */
export interface HookPromptFragment {
  /** The text. */
  text: string;
  /** What produced it. */
  hookRunId: string;
}

/** Text that the harness, not the user, put before the model. */
export interface HookPromptInput {
  type: "hookPrompt";
  id?: ItemId;
  /** The pieces of text, in order. */
  fragments: HookPromptFragment[];
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Text that the harness, not the user, put before the model. */
export interface HookPromptItem {
  type: "hookPrompt";
  id: ItemId;
  /** The pieces of text, in order. */
  fragments: HookPromptFragment[];
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** An image that the agent had made. */
export interface ImageGenerationInput {
  type: "imageGeneration";
  id?: ItemId;
  /** How far it has got, in the provider's words. */
  status?: string;
  /** The prompt that the provider used. */
  revisedPrompt?: string | null;
  /** The image, in base64. */
  result?: string | null;
  /** The image, as a file at the provider. */
  fileId?: string | null;
  /** Where it was saved. */
  savedPath?: string | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** An image that the agent had made. */
export interface ImageGenerationItem {
  type: "imageGeneration";
  id: ItemId;
  /** How far it has got, in the provider's words. */
  status: string;
  /** The prompt that the provider used. */
  revisedPrompt?: string | null;
  /** The image, in base64. */
  result?: string | null;
  /** The image, as a file at the provider. */
  fileId?: string | null;
  /** Where it was saved. */
  savedPath?: string | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** An image that the agent looked at. */
export interface ImageViewInput {
  type: "imageView";
  id?: ItemId;
  /** The image's file. */
  path: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** An image that the agent looked at. */
export interface ImageViewItem {
  type: "imageView";
  id: ItemId;
  /** The image's file. */
  path: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** What a client wants of its connection. */
export interface InitializeCapabilities {
  /** See and write the item types that Codex lacks: `custom`, `branchSummary` and unknown ones. */
  extendedItems?: boolean | null;
  /** Notifications not to send, by exact name. */
  optOutNotificationMethods?: string[] | null;
  /** Make a member of any request's params an error if the method does not know it. */
  strictParams?: boolean | null;
}

/** Params of `initialize`. */
export interface InitializeParams {
  /** Who is calling. */
  clientInfo: ClientInfo;
  /** What the client wants of this connection. */
  capabilities?: InitializeCapabilities | null;
}

/** Result of `initialize`. */
export interface InitializeResponse {
  /** `threadle/`, then the version of Codex whose protocol the server tracks. */
  userAgent: string;
  /** The server's own version. */
  threadleVersion: string;
  /** The data folder. */
  codexHome: string;
  /** The family of the server's system, such as `unix`. */
  platformFamily: string;
  /** The server's system, such as `linux`. */
  platformOs: string;
  /** What this connection's token allows. There is none where it may do everything. */
  token?: TokenInfo | null;
}

/** Params of `initialized`. */
export type InitializedNotification = Record<string, never>;

/** A place in a thread, for a page to start at. */
export type ItemAnchor =
  /** Just past this item, in the page's direction. If the thread has left the item's branch, the page runs along that branch, and the next page needs an anchor too. */
  | {
      type: "item";
      /** The item. */
      itemId: ItemId;
      /** Its turn, where the id alone is ambiguous. */
      turnId?: TurnId | null;
    };

/** Params of `item/annotate`. What is left out stays as it is. */
export interface ItemAnnotateParams {
  /** The thread. */
  threadId: ThreadId;
  /** The item. */
  itemId: ItemId;
  /** The turn, where more than one has an item with that id. */
  turnId?: TurnId | null;
  /** Whether compaction must keep it word for word. */
  pinned?: boolean | null;
  /** A label for people. Null clears it. */
  label?: string | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `item/annotate`. */
export interface ItemAnnotateResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `item/annotated`. */
export interface ItemAnnotatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The item. */
  itemId: ItemId;
  /** Whether compaction must keep it. */
  pinned: boolean;
  /** Its label. */
  label: string | null;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `item/append`. */
export interface ItemAppendParams {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** What was said and done, in order. */
  items: MessageInput[];
  /** The shape of `items` and `usage`. Default: `items`. */
  format?: Format | null;
  /** The tokens of the latest model call, which correct the size of the context: a `TokenUsage`, or with a provider's `format` that API's own `usage` object. */
  usage?: unknown;
  /** The caller's own key for this call, which makes a retry safe when the items have no ids. */
  appendId?: string | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `item/append`. */
export interface ItemAppendResponse {
  /** The ids of the items that were written, in order. */
  itemIds: ItemId[];
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `item/completed`. */
export interface ItemCompletedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The whole item. */
  item: ThreadItem;
  /** When it was completed, in Unix milliseconds. */
  completedAtMs: number;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Where a page of items starts. */
export type ItemCursor =
  /** A cursor from an earlier page. */
  | string
  /** A place in the thread. */
  | ItemAnchor;

/** An item's id: up to 256 bytes, unique within its turn. */
export type ItemId = string;

/** An item to record. Its `id`, and fields with an obvious default, may be left out. */
export type ItemInput =
  | UserMessageInput
  | HookPromptInput
  | AgentMessageInput
  | FunctionCallOutputInput
  | PlanInput
  | ReasoningInput
  | CommandExecutionInput
  | FileChangeInput
  | McpToolCallInput
  | DynamicToolCallInput
  | CollabAgentToolCallInput
  | SubAgentActivityInput
  | WebSearchInput
  | ImageViewInput
  | SleepInput
  | ImageGenerationInput
  | EnteredReviewModeInput
  | ExitedReviewModeInput
  | ContextCompactionInput
  | CustomInput
  | BranchSummaryInput;

/** Params of `item/read`. */
export interface ItemReadParams {
  /** The thread. */
  threadId: ThreadId;
  /** The item, on any branch: its id, or the short reference that a summary or a handover cites. */
  itemId: ItemId;
  /** The turn, where more than one has an item with that id. */
  turnId?: TurnId | null;
  /** How many earlier items to give. Default: none. */
  before?: number | null;
  /** How many later items to give. Default: none. */
  after?: number | null;
}

/** Result of `item/read`. */
export interface ItemReadResponse {
  /** The item. */
  item: ThreadItem;
  /** Its turn. */
  turnId: TurnId;
  /** The items before it, oldest first. */
  before: ThreadItem[];
  /** The items after it, oldest first. */
  after: ThreadItem[];
  /** Whether it is on the thread's path, and not on a branch that the thread left. */
  onPath: boolean;
  /** Whether compaction must keep it. */
  pinned?: boolean | null;
  /** The label that it was given. */
  label?: string | null;
}

/** Params of `item/redact`. */
export interface ItemRedactParams {
  /** The thread. */
  threadId: ThreadId;
  /** The item. */
  itemId: ItemId;
  /** The turn, where more than one has an item with that id. */
  turnId?: TurnId | null;
  /** The text to remove. Default: the item's whole content. */
  text?: string | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `item/redact`. */
export interface ItemRedactResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `item/redacted`. */
export interface ItemRedactedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The item. Drop any copy of it, and read it again. */
  itemId: ItemId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** An item on a thread's path. */
export interface ItemRef {
  /** Its turn. */
  turnId: TurnId;
  /** Its id. */
  itemId: ItemId;
}

/** An item that matches a query. */
export interface ItemSearchHit {
  /** A thread whose path has the item. */
  threadId: ThreadId;
  /** Its turn. */
  turnId: TurnId;
  /** The item. */
  itemId: ItemId;
  /** Its type. */
  type: string;
  /** The text around the match. */
  snippet: string;
  /** How well it matches. Higher is better. */
  score: number;
  /** Whether the thread's context still has it. */
  inContext: boolean;
  /** When the item was written, in Unix seconds. */
  createdAt?: number;
  /** The parts of `snippet` that match, in order. */
  highlights?: SnippetRange[];
  /** With `file`, the whole path of each file of that name which the item changed. */
  files?: string[];
  /** With `file`, the user's latest request before the item. */
  prompt?: SearchPrompt | null;
}

/** Params of `item/search`. */
export interface ItemSearchParams {
  /** Words to look for, any of which may match. A phrase in double quotes must match. Every text is a valid query. With `file`, `since` or `until` it may be empty, and then every item that passes the filters is a hit, the latest first. */
  query: string;
  /** Only this thread's path, inherited and compacted items too. */
  threadId?: ThreadId | null;
  /** Only threads with this working folder. */
  cwd?: string | null;
  /** Only items of these types, such as `agentMessage`. */
  types?: string[] | null;
  /** With `threadId`, also the threads of its sub-agents. */
  includeChildren?: boolean | null;
  /** The size of the page, from 1 to 100. Default: 25. */
  limit?: number | null;
  /** Where to go on from: a cursor of an earlier page. */
  cursor?: string | null;
  /** Only items that were written at this time or later, in Unix seconds. */
  since?: number | null;
  /** Only items that were written before this time, in Unix seconds. */
  until?: number | null;
  /** Only threads whose working folder is this one, or lies below it. */
  under?: string | null;
  /** Only the items that changed this file: its whole path, or an end such as `src/main.rs`. */
  file?: string | null;
  /** Only the threads of this owner. */
  owner?: string | null;
  /** The most hits from one thread, over all pages. Default: no limit. */
  perThread?: number | null;
  /** Whether the first page also gives `threadIds`. It gives none with `threadId`, `types` or `file`. */
  includeThreads?: boolean | null;
}

/** Result of `item/search`. */
export interface ItemSearchResponse {
  /** The hits, best first. */
  data: ItemSearchHit[];
  /** The cursor of the next page, or null at the end. */
  nextCursor: string | null;
  /** The words that no item in scope has, with what was searched for in their place. */
  corrections?: SpellingCorrection[];
  /** With `includeThreads`, up to 25 threads whose title, folder, tool and ids hold all of the query. Those with it in their title come first, and then the newest. */
  threadIds?: ThreadId[];
}

/** Params of `item/started`. */
export interface ItemStartedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The item so far. */
  item: ThreadItem;
  /** When it started, in Unix milliseconds. */
  startedAtMs?: number;
  /** The thread's `seq` after this change, where an item was stored as `inProgress`. */
  seq?: number | null;
}

/** How far a call has got. */
export type ItemStatus =
  /** It has no result yet. Writing the item again completes it. */
  | "inProgress"
  /** It succeeded. */
  | "completed"
  /** It failed. */
  | "failed"
  /** The user refused it. For commands and file changes. */
  | "declined"
  /** It was cut short. For calls to other agents. */
  | "interrupted";

/** Params of `mcpServer/elicitation/request`. */
export interface McpServerElicitationRequestParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId?: TurnId | null;
  /** The MCP server that asks. */
  serverName: string;
  /** How to ask, such as `form` or `url`. */
  mode: string;
  /** What to tell the user. */
  message?: string | null;
  /** A JSON Schema of the form. */
  requestedSchema?: unknown;
  /** The page to open. */
  url?: string | null;
}

/** Result of `mcpServer/elicitation/request`. */
export interface McpServerElicitationRequestResponse {
  /** `accept`, `decline` or `cancel`. */
  action: string;
  /** The form, filled in. */
  content?: unknown;
}

/** Why an MCP call failed. */
export interface McpToolCallError {
  /** The cause. */
  message: string;
}

/** A call to a tool of an MCP server. */
export interface McpToolCallInput {
  type: "mcpToolCall";
  id?: ItemId;
  /** The server's name. */
  server: string;
  /** The tool's name. */
  tool: string;
  /** How far it has got. */
  status?: ItemStatus;
  /** The arguments. */
  arguments?: unknown;
  /** The tool's answer. */
  result?: McpToolCallResult | null;
  /** Why it failed. */
  error?: McpToolCallError | null;
  /** How long it ran. */
  durationMs?: number | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A call to a tool of an MCP server. */
export interface McpToolCallItem {
  type: "mcpToolCall";
  id: ItemId;
  /** The server's name. */
  server: string;
  /** The tool's name. */
  tool: string;
  /** How far it has got. */
  status: ItemStatus;
  /** The arguments. */
  arguments: unknown;
  /** The tool's answer. */
  result?: McpToolCallResult | null;
  /** Why it failed. */
  error?: McpToolCallError | null;
  /** How long it ran. */
  durationMs?: number | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Params of `item/mcpToolCall/progress`. */
export interface McpToolCallProgressNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** How the call is going. */
  message: string;
}

/** An MCP tool's answer. */
export interface McpToolCallResult {
  /** MCP content blocks. */
  content: unknown[];
  /** The answer as data. */
  structuredContent?: unknown;
}

/** An item, or with a provider's `format` one message in that API's own shape. */
export type MessageInput =
  | ItemInput
  | object;

/** The part that an agent's message plays in its turn. */
export type MessagePhase =
  /** A remark made while working. */
  | "commentary"
  /** A part of the answer. */
  | "partial_answer"
  /** The answer. */
  | "final_answer";

/** A model that turns can be run with. */
export interface Model {
  /** The same as `model`. */
  id: string;
  /** The name to give as a thread's `model`. */
  model: string;
  /** The name for people. */
  displayName: string;
  /** What answers when it is chosen. */
  description: string;
  /** Whether a picker should leave it out. */
  hidden: boolean;
  /** Whether a thread that names no model gets it. */
  isDefault: boolean;
  /** The effort that a thread gets unless it sets one. */
  defaultReasoningEffort: string;
  /** The efforts that it is known to take, in Codex's shape. */
  supportedReasoningEfforts: unknown[];
}

/** Params of `model/list`. */
export type ModelListParams = Record<string, never>;

/** Result of `model/list`. */
export interface ModelListResponse {
  /** The models. */
  data: Model[];
  /** Always null: the list is one page. */
  nextCursor: string | null;
}

/** A signed or encrypted block, which is sent back only to the API that issued it. */
export interface OpaqueContent {
  /** The API that issued it. */
  format: Format;
  /** The model that issued it. */
  model?: string | null;
  /** The block, in that API's own shape. */
  data: unknown;
}

/** What happened to a file. */
export type PatchChangeKind =
  /** It was created. */
  | {
      type: "add";
    }
  /** It was deleted. */
  | {
      type: "delete";
    }
  /** It was edited. */
  | {
      type: "update";
      /** Its new path, if it moved. */
      move_path?: string | null;
    };

/** Params of `item/permissions/requestApproval`. */
export interface PermissionsRequestApprovalParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The call that asks. */
  itemId: ItemId;
  /** When the agent asked, in Unix milliseconds. */
  startedAtMs?: number | null;
  /** The folder that relative paths start from. */
  cwd?: string | null;
  /** Why the agent wants them. */
  reason?: string | null;
  /** What it wants to be allowed, in Codex's shape. */
  permissions: object;
}

/** Result of `item/permissions/requestApproval`. */
export interface PermissionsRequestApprovalResponse {
  /** What is allowed, in Codex's shape. */
  permissions: object;
  /** For how long: `turn` or `session`. */
  scope?: string | null;
}

/** Params of `item/plan/delta`. */
export interface PlanDeltaNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** Text to add to the plan. */
  delta: string;
}

/** The agent's plan. */
export interface PlanInput {
  type: "plan";
  id?: ItemId;
  /** The plan, as Markdown. */
  text: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** The agent's plan. */
export interface PlanItem {
  type: "plan";
  id: ItemId;
  /** The plan, as Markdown. */
  text: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** The model's thinking. */
export interface ReasoningInput {
  type: "reasoning";
  id?: ItemId;
  /** The provider's summary of it, in parts. */
  summary?: string[];
  /** The thinking itself, in parts, where the provider shows it. */
  content?: string[];
  /** What the provider needs in order to take the thinking back. */
  opaque?: OpaqueContent | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** The model's thinking. */
export interface ReasoningItem {
  type: "reasoning";
  id: ItemId;
  /** The provider's summary of it, in parts. */
  summary: string[];
  /** The thinking itself, in parts, where the provider shows it. */
  content: string[];
  /** What the provider needs in order to take the thinking back. */
  opaque?: OpaqueContent | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Params of `item/reasoning/summaryPartAdded`. */
export interface ReasoningSummaryPartAddedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** The new part's place in `summary`. */
  summaryIndex?: number;
}

/** Params of `item/reasoning/summaryTextDelta`. */
export interface ReasoningSummaryTextDeltaNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** Text to add to the part. */
  delta: string;
  /** The part's place in `summary`. */
  summaryIndex?: number;
}

/** Params of `item/reasoning/textDelta`. */
export interface ReasoningTextDeltaNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** Text to add to the part. */
  delta: string;
  /** The part's place in `content`. */
  contentIndex?: number;
}

/** Why a request failed. */
export interface RpcError {
  /** The JSON-RPC code. A refused operation gets -32600. */
  code: number;
  /** The object, the cause and the next step, for people. */
  message: string;
  /** The cause, for programs. */
  data: ErrorData;
}

/** What an agent's commands may touch. */
export type SandboxMode =
  /** They may only read. */
  | "read-only"
  /** They may write in the working folder. */
  | "workspace-write"
  /** They may do anything. */
  | "danger-full-access";

/** Params of `search/progress`. */
export interface SearchProgressNotification {
  /** How many of the threads are done. */
  indexedThreads: number;
  /** How many threads the search found still to be indexed. */
  totalThreads: number;
}

/** The user's message that led to a hit. */
export interface SearchPrompt {
  /** The message. */
  itemId: ItemId;
  /** The start of what it asks for. */
  text: string;
  /** For a message of a few words, such as "yes", the end of what the agent had just said. */
  inReplyTo?: string | null;
}

/** The part of a session that was written from its thread, and so is not imported. */
export interface Seed {
  /** The time of its last prompt, in Unix milliseconds. It tells one version from another. */
  promptAtMs: number;
  /** Nothing in it is later than this, and all that the tool adds is. */
  endAtMs: number;
}

/** Params of `serverRequest/resolved`. */
export interface ServerRequestResolvedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The id of the server's request. */
  requestId: number;
}

/** How a thread's turns are to be run. What only an executor can honour is kept for the agent. */
export interface Settings {
  /** The working folder. */
  cwd: string;
  /** The model's name. */
  model?: string | null;
  /** Who serves the model. */
  modelProvider?: string | null;
  /** How hard the model should reason. */
  effort?: string | null;
  /** How much of its reasoning the model should summarise. */
  summary?: string | null;
  /** The provider's service tier. */
  serviceTier?: string | null;
  /** The manner that the agent should take. */
  personality?: string | null;
  /** The system prompt. */
  baseInstructions?: string | null;
  /** Instructions that follow the system prompt. */
  developerInstructions?: string | null;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy?: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer?: string | null;
  /** What the agent's commands may touch, in Codex's shape. */
  sandboxPolicy?: unknown;
  /** The mode of working, in Codex's shape. */
  collaborationMode?: unknown;
  /** Tools that the client runs, in Codex's shape. */
  dynamicTools?: unknown[] | null;
  /** Any other settings for the agent. */
  config?: unknown;
  /** The name of the attached agent that answers this thread. */
  agent?: string | null;
  /** When and how the context is compacted. */
  compaction?: CompactionPolicy | null;
}

/** Params of `skills/list`. */
export type SkillsListParams = Record<string, never>;

/** Result of `skills/list`. */
export interface SkillsListResponse {
  /** Always empty: skills belong to the agent. */
  data: unknown[];
}

/** A pause. */
export interface SleepInput {
  type: "sleep";
  id?: ItemId;
  /** Its length. */
  durationMs: number;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A pause. */
export interface SleepItem {
  type: "sleep";
  id: ItemId;
  /** Its length. */
  durationMs: number;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A part of a snippet, counted in Unicode code points. */
export interface SnippetRange {
  /** How many come before it. */
  start: number;
  /** How many come before its end. */
  end: number;
}

/** The order of a list. */
export type SortDirection =
  /** Oldest first. */
  | "asc"
  /** Newest first. */
  | "desc";

/** A word of a query that gave way to near spellings. */
export interface SpellingCorrection {
  /** The word, in lower case. */
  word: string;
  /** The words that were searched for, the commonest first. */
  spellings: string[];
}

/** Params of `store/backup`. */
export interface StoreBackupParams {
  /** The `nextCursor` of the previous block, on the same connection. Without one, a new backup starts. */
  cursor?: string | null;
}

/** One block of a backup. */
export interface StoreBackupResponse {
  /** The block, in base64. */
  block: string;
  /** The threads in the whole backup. */
  threads: number;
  /** Null after the last block. */
  nextCursor: string | null;
}

/** Params of `store/metrics`. */
export type StoreMetricsParams = Record<string, never>;

/** Result of `store/metrics`. */
export interface StoreMetricsResponse {
  /** In the OpenMetrics form of Prometheus. */
  text: string;
}

/** One fault in the store. */
export interface StoreProblem {
  /** The threads that it may affect. */
  threadIds: ThreadId[];
  /** What is wrong. */
  message: string;
}

/** Params of `store/redact`. */
export interface StoreRedactParams {
  /** The text, exactly as it is stored. It has 4 characters or more. */
  text: string;
  /** Only this thread, its sub-agents' threads, and the forks that share history with those. */
  threadId?: ThreadId | null;
  /** Report where the text is, and change nothing. */
  dryRun?: boolean | null;
}

/** Result of `store/redact`. */
export interface StoreRedactResponse {
  /** The threads that the text was removed from. */
  threadIds: ThreadId[];
  /** How many messages, summaries, settings and other entries held it. A shared one counts once. */
  entries: number;
  /** The threads that still hold it where it cannot be changed, as in an id. Delete those. */
  remainingThreadIds: ThreadId[];
}

/** Params of `store/restore`. */
export interface StoreRestoreParams {
  /** The next block of a backup, in base64. A backup's blocks go in order over one connection. */
  block: string;
}

/** What became of the threads whose last block this was. */
export interface StoreRestoreResponse {
  /** Those that are now in the store. */
  restored: ThreadId[];
  /** Those that it already held, as they are in the backup. */
  unchanged: ThreadId[];
  /** Those left out: they have changed in the store since, their family has had a redaction, or their `externalId` is taken. */
  skipped: ThreadId[];
}

/** Params of `store/vacuum`. */
export type StoreVacuumParams = Record<string, never>;

/** The result of `store/vacuum`. */
export type StoreVacuumResponse = Record<string, never>;

/** Params of `store/verify`. */
export type StoreVerifyParams = Record<string, never>;

/** What `store/verify` found. */
export interface StoreVerifyResponse {
  /** The threads checked. */
  threads: number;
  /** The entries checked. */
  entries: number;
  /** What is wrong. Empty means that the store is sound. */
  problems: StoreProblem[];
}

/** News of a sub-agent. */
export interface SubAgentActivityInput {
  type: "subAgentActivity";
  id?: ItemId;
  /** `started`, `interacted`, `interrupted` or `completed`. */
  kind: string;
  /** The sub-agent's thread. */
  agentThreadId: string;
  /** The sub-agent's place among the agents. */
  agentPath: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** News of a sub-agent. */
export interface SubAgentActivityItem {
  type: "subAgentActivity";
  id: ItemId;
  /** `started`, `interacted`, `interrupted` or `completed`. */
  kind: string;
  /** The sub-agent's thread. */
  agentThreadId: string;
  /** The sub-agent's place among the agents. */
  agentPath: string;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** Params of `item/commandExecution/terminalInteraction`. */
export interface TerminalInteractionNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** The item, as `item/started` named it. */
  itemId: ItemId;
  /** The running command. */
  processId: string;
  /** What was typed into it. */
  stdin: string;
}

/** A conversation: a little metadata, and a path through a tree of turns. */
export interface Thread {
  /** The thread's id. */
  id: ThreadId;
  /** The same as `id`. */
  sessionId: ThreadId;
  /** The thread that this one is a fork of. */
  forkedFromId: ThreadId | null;
  /** The thread whose sub-agent this one records. */
  parentThreadId: ThreadId | null;
  /** The caller's own key for the thread. */
  externalId: string | null;
  /** The title. */
  name: string | null;
  /** The start of the first user message. */
  preview: string;
  /** Whether it lives in memory only. */
  ephemeral: boolean;
  /** Whether it is archived. */
  archived: boolean;
  /** How its history is read. */
  historyMode: HistoryMode;
  /** Who serves the model. */
  modelProvider: string;
  /** The model's name. */
  model: string | null;
  /** How hard the model should reason. */
  reasoningEffort: string | null;
  /** When it was created, in Unix seconds. */
  createdAt: number;
  /** When it last changed, in Unix seconds. */
  updatedAt: number;
  /** The same as `updatedAt`. */
  recencyAt: number | null;
  /** What it is doing. */
  status: ThreadStatus;
  /** `threadle://ID`, a name and not a file. Null for an ephemeral thread. */
  path: string | null;
  /** The working folder. */
  cwd: string;
  /** The version of Codex's protocol that the server tracks. */
  cliVersion: string;
  /** The client that created it, or the tool that it was imported from. */
  originator: string | null;
  /** Always `vscode`, which is how Codex marks a thread of its app-server. */
  source: string;
  /** The creator's own word for what the thread is. */
  threadSource: string | null;
  /** The project that the client files it under. */
  projectId: string | null;
  /** The repository's state, as the client reported it. */
  gitInfo: GitInfo | null;
  /** The caller's own JSON object. */
  metadata: unknown;
  /** The number of its latest durable change. */
  seq: number;
  /** The number of turns on its path. */
  turnCount: number;
  /** Its turns, oldest first, where the method gives them. */
  turns: Turn[];
  /** Whose it is. Its forks and its sub-agents' threads have the same owner. */
  owner?: string | null;
}

/** What an open turn is waiting for. */
export type ThreadActiveFlag =
  /** An approval. */
  | "waitingOnApproval"
  /** An answer from the user. */
  | "waitingOnUserInput";

/** Params of `thread/archive`. */
export interface ThreadArchiveParams {
  /** The thread. */
  threadId: ThreadId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/archive`. */
export interface ThreadArchiveResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/archived`. */
export interface ThreadArchivedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/audit`. */
export interface ThreadAuditParams {
  /** The thread. */
  threadId: ThreadId;
}

/** Result of `thread/audit`. */
export interface ThreadAuditResponse {
  /** The compactions on the thread's path, oldest first. */
  compactions: CompactionAudit[];
  /** How far the verdicts can be trusted, for people. */
  caveat: string;
  /** The items that the context now holds with their output or arguments masked or clipped. */
  masked?: ItemRef[];
  /** The items that have left the context. */
  folded?: ItemRef[];
}

/** Params of `thread/bind`. */
export interface ThreadBindParams {
  /** The thread. */
  threadId: ThreadId;
  /** The session. If it is bound to this thread already, a missing `seq` or `path` stays as it was, `seeds` are added to the earlier ones, and a driven session stays driven. */
  binding: Binding;
}

/** Result of `thread/bind`. */
export interface ThreadBindResponse {
  /** The binding, as it is stored. */
  binding: Binding;
}

/** Params of `thread/bindings/list`. */
export interface ThreadBindingsListParams {
  /** The thread. */
  threadId: ThreadId;
}

/** Result of `thread/bindings/list`. */
export interface ThreadBindingsListResponse {
  /** The thread's bindings, the one that was bound last first. A fork inherits none. */
  data: Binding[];
}

/** Params of `thread/brief`. */
export interface ThreadBriefParams {
  /** The thread. */
  threadId: ThreadId;
  /** The most that it may take, in bytes of UTF-8. Default: 10,000. */
  maxBytes?: number | null;
  /** Give only the pins and the user's standing rules. */
  rulesOnly?: boolean | null;
}

/** Result of `thread/brief`. */
export interface ThreadBriefResponse {
  /** Markdown sections, whose lines each cite an item. It is empty if there is nothing to say. */
  text: string;
}

/** What an event does: an object with one member, which is named for the kind of change. */
export type ThreadChange =
  /** The settings are replaced. */
  | {
      settings: Settings;
    }
  /** A turn opens. With the last turn's id, that turn continues. */
  | {
      turnStarted: {
        /** The turn. */
        turnId: TurnId;
      };
    }
  /** A turn ends. Sent again with another outcome, it corrects the last turn's. */
  | {
      turnEnded: {
        /** The turn. */
        turnId: TurnId;
        /** How it ended. */
        status: TurnStatus;
        /** Why it failed. */
        error?: TurnError | null;
        /** Whether a crash or a fork cut it off, so that nobody knows when it ended. */
        cutOff?: boolean;
      };
    }
  /** An item joins the open turn, or completes the one with its id. */
  | {
      item: ThreadItem;
    }
  /** A command that went on after its call had returned has more output, or has ended, in its own turn or a later one. It is passed over unless that command is on the path, and in progress. */
  | {
      commandUpdated: {
        /** The `commandExecution` item. */
        itemId: ItemId;
        /** How it ended, or `inProgress`. */
        status: ItemStatus;
        /** Its exit code, if that is known. */
        exitCode?: number | null;
        /** Further output, which is added to what the item has. */
        output?: string | null;
      };
    }
  /** An item joins the context, but not the history. */
  | {
      injected: ThreadItem;
    }
  /** A provider's message is recorded. */
  | {
      message: {
        /** The API whose shape it has. */
        format: Format;
        /** The message. */
        message: unknown;
        /** The model that the thread was using. */
        model?: string | null;
        /** The ids of the items that it begins or finishes, in order. */
        itemIds?: ItemId[];
        /** Whether it joins the context only. */
        injected?: boolean;
      };
    }
  /** Tokens are reported for the last turn. */
  | {
      usage: {
        /** The turn. */
        turnId: TurnId;
        /** Its tokens so far. */
        turn: TokenUsage;
        /** Those of one model call, if it was sent this thread's context. */
        last?: TokenUsage | null;
      };
    }
  /** The context is compacted. */
  | {
      compacted: {
        /** The `contextCompaction` item. Everything from its `firstKeptItemId` on stays. */
        item: ThreadItem;
        /** Earlier items that stay too. */
        kept?: ItemId[];
        /** Exactly what stayed, masks included, in a form that only `thread/export` writes. */
        cut?: unknown;
      };
    }
  /** An item is pinned or labelled. One that is not on the path is passed over. */
  | {
      annotated: {
        /** The item. */
        itemId: ItemId;
        /** Its turn. */
        turnId?: TurnId | null;
        /** Whether it is pinned. Default: as it was. */
        pinned?: boolean | null;
        /** Its label, or null for none. */
        label?: string | null;
      };
    }
  /** The goal is set, or cleared with null. */
  | {
      goal: ThreadGoal | null;
    }
  /** The head moves as with `thread/checkout`, and what follows is a new branch. */
  | {
      headMoved: {
        /** The item, on any branch, that the path ends with. Null empties the path. */
        itemId?: ItemId | null;
      };
    }
  /** The head moves back along its path, and no turn is ended. */
  | {
      rewound: {
        /** How many of the path's entries stay. Each event of an export but this one is an entry. */
        entries: number;
      };
    };

/** Params of `thread/changing`. */
export interface ThreadChangingParams {
  /** The thread. */
  threadId: ThreadId;
  /** What is about to be done. */
  operation: ThreadOperation;
  /** The thread's `seq` when it was asked for. */
  seq: number;
  /** The turn that is running. A revert or a checkout interrupts it. */
  runningTurnId?: TurnId | null;
  /** For a fork, a revert or a checkout, the last item of the new path, unless that is empty. */
  branchPoint?: BranchPoint | null;
  /** The caller's own summary, if it gave one. A guard's takes its place. */
  summary?: string | null;
  /** For a compaction, whether the thread's policy began it, and no request. */
  automatic?: boolean | null;
  /** For a compaction, what a summary would stand for, as a model is given it. */
  transcript?: string | null;
  /** With a `transcript`, how many tokens there is room for in its summary. */
  summaryTokens?: number | null;
}

/** A guard's answer. An empty one lets the operation go ahead as it is. */
export interface ThreadChangingResponse {
  /** False fails the call with `vetoed`, and skips an automatic compaction. Default: true. */
  allow?: boolean | null;
  /** Why not, for the caller. */
  reason?: string | null;
  /** The compaction's summary, or else a `branchSummary` to end the new path with. */
  summary?: string | null;
}

/** Params of `thread/checkedOut`. */
export interface ThreadCheckedOutNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/checkout`. Give `itemId` or `beforeItemId`. */
export interface ThreadCheckoutParams {
  /** The thread. */
  threadId: ThreadId;
  /** Make this item the last on the path. */
  itemId?: ItemId | null;
  /** End the path just before this item. */
  beforeItemId?: ItemId | null;
  /** The turn, where more than one has an item with that id. */
  turnId?: TurnId | null;
  /** What to tell the model of the path left behind. */
  branchSummary?: BranchSummaryRequest | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
  /** Whether the items that stay on the path keep the pins and labels that they have now. Default: they get those that they had at that point. */
  keepPins?: boolean | null;
  /** In place of `itemId`: the path ends just before this entry of `thread/messages/list`. That can take back a result and leave its call open. */
  beforeMessageId?: string | null;
}

/** Result of `thread/checkout`. */
export interface ThreadCheckoutResponse {
  /** The thread, without its turns. */
  thread: Thread;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/closed`. */
export interface ThreadClosedNotification {
  /** The thread. */
  threadId: ThreadId;
}

/** Params of `thread/compact`. */
export interface ThreadCompactParams {
  /** The thread. */
  threadId: ThreadId;
  /** The size to reach, or else fail with `cannotCompact`. Default, as best effort: the policy's, or half the window, or with no window a quarter of the context. */
  targetTokens?: number | null;
  /** The tail to keep word for word. Default: the policy's, or the lesser of 20,000 and half the target. */
  keepRecentTokens?: number | null;
  /** How the summary is made. Default: `provided` with a `summary`, and otherwise the policy's. */
  strategy?: CompactionStrategy | null;
  /** The caller's own summary. */
  summary?: string | null;
  /** For the strategy `model`, what the summary should attend to. */
  instructions?: string | null;
  /** Report what would happen, and change nothing. */
  dryRun?: boolean | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Params of `thread/compact/preview`. */
export interface ThreadCompactPreviewParams {
  /** The thread. */
  threadId: ThreadId;
  /** The window to assume, where the thread's policy names none. */
  contextWindow?: number | null;
  /** As for `thread/compact`. */
  targetTokens?: number | null;
  /** As for `thread/compact`. */
  keepRecentTokens?: number | null;
  /** As for `thread/compact`. No model is called. */
  strategy?: CompactionStrategy | null;
  /** As for `thread/compact`. */
  summary?: string | null;
}

/** Result of `thread/compact/preview`. */
export interface ThreadCompactPreviewResponse {
  /** The size of the context. */
  tokens: number;
  /** The model's window, if it is known. */
  contextWindow: number | null;
  /** The size past which the context is too full: the window less the reserve. */
  limitTokens: number | null;
  /** The size after the compaction: at most this, if its summary is still to be written. */
  tokensAfter: number;
  /** How many items that compaction would take out of the context. */
  foldedItems: number;
  /** The facts that it would lose. They are `unknown` if its summary is still to be written. */
  dropped: Fact[];
  /** The calls that have no result. */
  pendingToolCalls: ItemId[];
  /** The items that would then be in the context with their output or arguments masked or clipped. */
  masked?: ItemRef[];
  /** The items that it would take out of the context. */
  folded?: ItemRef[];
}

/** Result of `thread/compact`. */
export interface ThreadCompactResponse {
  /** The `contextCompaction` item, or null when nothing can be saved. */
  compaction: ThreadItem | null;
  /** The size of the context before. */
  tokensBefore: number;
  /** Its size after. */
  tokensAfter: number;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/compact/start`. */
export interface ThreadCompactStartParams {
  /** The thread. */
  threadId: ThreadId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/compact/start`. */
export interface ThreadCompactStartResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/context`. */
export interface ThreadContextParams {
  /** The thread. */
  threadId: ThreadId;
  /** The shape to read it in. Default: `items`. */
  format?: Format | null;
  /** The `seq` of a context that the caller holds. Only what extends it is returned. */
  afterSeq?: number | null;
}

/** Result of `thread/context`. */
export interface ThreadContextResponse {
  /** What to send the model: `ThreadItem`s, or messages in the provider's shape. */
  items: unknown[];
  /** The system prompt, with the developer instructions and the goal. */
  instructions: string | null;
  /** The size of the whole context, also where `items` is only an extension. */
  tokens: number;
  /** The model's window, where it is known. */
  contextWindow: number | null;
  /** The calls that have no result yet. In `items`, each has an error in its place. */
  pendingToolCalls: ItemId[];
  /** The thread's `seq`, to pass as the next `afterSeq`. */
  seq: number;
  /** Whether `items` replaces the context at `afterSeq`, and does not extend it. False without `afterSeq`. */
  reset: boolean;
}

/** Params of `thread/delete`. */
export interface ThreadDeleteParams {
  /** The thread. */
  threadId: ThreadId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/delete`. */
export interface ThreadDeleteResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/deleted`. */
export interface ThreadDeletedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** One change to a thread, and when it happened. */
export interface ThreadEvent {
  /** When, in Unix milliseconds. */
  atMs: number;
  /** What. */
  change: ThreadChange;
}

/** Params of `thread/export`. */
export interface ThreadExportParams {
  /** The thread. */
  threadId: ThreadId;
  /** Gives only the present path, with providers' messages as typed items. Default: false, which gives every branch as it is stored. */
  flatten?: boolean;
  /** The `nextCursor` of the page before. */
  cursor?: string | null;
}

/** Result of `thread/export`. */
export interface ThreadExportResponse {
  /** What the thread has beside its events. */
  header: ThreadHeader;
  /** The next events, which `thread/import` takes as they are. */
  events: ThreadEvent[];
  /** Null on the last page. */
  nextCursor: string | null;
}

/** Params of `thread/fork`. With no branch point, the fork has the whole path. */
export interface ThreadForkParams {
  /** The source. */
  threadId: ThreadId;
  /** Branch after this turn. */
  lastTurnId?: TurnId | null;
  /** Branch before this turn. */
  beforeTurnId?: TurnId | null;
  /** Branch after this item. */
  lastItemId?: ItemId | null;
  /** The turn of `lastItemId`, where more than one has an item with that id. */
  turnId?: TurnId | null;
  /** What to tell the model of the path past the branch point. */
  branchSummary?: BranchSummaryRequest | null;
  /** Keep the fork in memory only. */
  ephemeral?: boolean | null;
  /** Leave `thread.turns` empty, to read them in pages. */
  excludeTurns?: boolean | null;
  /** The caller's own key for the fork. */
  externalId?: string | null;
  /** The fork's own JSON object. */
  metadata?: unknown;
  /** The caller's own word for what the fork is. */
  threadSource?: string | null;
  /** Refuse with `conflict` unless the source is at this `seq`. */
  expectedSeq?: number | null;
  /** The working folder. A relative one starts from the connection's own. */
  cwd?: string | null;
  /** A short way to give `sandboxPolicy`. */
  sandbox?: SandboxMode | null;
  /** The model's name. */
  model?: string | null;
  /** Who serves the model. */
  modelProvider?: string | null;
  /** How hard the model should reason. */
  effort?: string | null;
  /** How much of its reasoning the model should summarise. */
  summary?: string | null;
  /** The provider's service tier. */
  serviceTier?: string | null;
  /** The manner that the agent should take. */
  personality?: string | null;
  /** The system prompt. */
  baseInstructions?: string | null;
  /** Instructions that follow the system prompt. */
  developerInstructions?: string | null;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy?: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer?: string | null;
  /** What the agent's commands may touch, in Codex's shape. */
  sandboxPolicy?: unknown;
  /** The mode of working, in Codex's shape. */
  collaborationMode?: unknown;
  /** Tools that the client runs, in Codex's shape. */
  dynamicTools?: unknown[] | null;
  /** Any other settings for the agent. */
  config?: unknown;
  /** The name of the attached agent that is to answer the thread. An empty text clears it. */
  agent?: string | null;
  /** When and how the context is compacted. It replaces the whole policy. */
  compaction?: CompactionPolicy | null;
  /** Whether the items that stay on the path keep the pins and labels that they have now. Default: they get those that they had at that point. */
  keepPins?: boolean | null;
}

/** Result of `thread/fork`. */
export interface ThreadForkResponse {
  /** The thread. */
  thread: Thread;
  /** The model's name, or `none`. */
  model: string;
  /** Who serves the model, or `none`. */
  modelProvider: string;
  /** How hard the model should reason. */
  reasoningEffort: string | null;
  /** The provider's service tier. */
  serviceTier: string | null;
  /** The working folder. */
  cwd: string;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer: string;
  /** What the agent's commands may touch, in Codex's shape. */
  sandbox: unknown;
  /** When and how the context is compacted. */
  compaction?: CompactionPolicy | null;
  /** The thread's `seq`. */
  seq: number;
}

/** What a thread is for. Compaction keeps it word for word. */
export interface ThreadGoal {
  /** The thread. */
  threadId: ThreadId;
  /** What is to be achieved. */
  objective: string;
  /** Where the work stands. */
  status: ThreadGoalStatus;
  /** The tokens that may be spent on it. */
  tokenBudget?: number | null;
  /** The tokens reported since it was set. */
  tokensUsed: number;
  /** The seconds from when it was set to its last change. */
  timeUsedSeconds: number;
  /** When it was set, in Unix seconds. */
  createdAt: number;
  /** When it last changed, in Unix seconds. */
  updatedAt: number;
}

/** Params of `thread/goal/clear`. */
export interface ThreadGoalClearParams {
  /** The thread. */
  threadId: ThreadId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/goal/clear`. */
export interface ThreadGoalClearResponse {
  /** Whether there was a goal. */
  cleared: boolean;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/goal/cleared`. */
export interface ThreadGoalClearedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/goal/get`. */
export interface ThreadGoalGetParams {
  /** The thread. */
  threadId: ThreadId;
}

/** Result of `thread/goal/get`. */
export interface ThreadGoalGetResponse {
  /** The goal, if there is one. */
  goal: ThreadGoal | null;
}

/** Params of `thread/goal/set`. What is left out stays as it is. */
export interface ThreadGoalSetParams {
  /** The thread. */
  threadId: ThreadId;
  /** What is to be achieved. A new goal needs it. */
  objective?: string | null;
  /** Where the work stands. */
  status?: ThreadGoalStatus | null;
  /** The tokens that may be spent on it. Null clears the budget. */
  tokenBudget?: number | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/goal/set`. */
export interface ThreadGoalSetResponse {
  /** The goal as it now stands. */
  goal: ThreadGoal;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Where the work on a goal stands. */
export type ThreadGoalStatus =
  /** It is being pursued. */
  | "active"
  /** It was set aside. */
  | "paused"
  /** It waits for something. */
  | "blocked"
  /** The provider's limit stopped it. */
  | "usageLimited"
  /** Its token budget ran out. */
  | "budgetLimited"
  /** It is achieved. */
  | "complete";

/** Params of `thread/goal/updated`. */
export interface ThreadGoalUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn that was open. */
  turnId: TurnId | null;
  /** Its goal. */
  goal: ThreadGoal;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/guard`. */
export interface ThreadGuardParams {
  /** The thread. Its forks are not guarded. */
  threadId: ThreadId;
  /** How long to wait for each answer, from 1 to 600,000. Default: 5,000. */
  timeoutMs?: number | null;
}

/** Result of `thread/guard`. */
export type ThreadGuardResponse = Record<string, never>;

/** Params of `thread/handover`. */
export interface ThreadHandoverParams {
  /** The thread. */
  threadId: ThreadId;
  /** The form to give it in. Default: `markdown`. */
  format?: HandoverFormat | null;
  /** The most tokens that it may take. Default: 8,000. */
  maxTokens?: number | null;
  /** `model` adds a summary that the model writes. Default: `extractive`. */
  strategy?: CompactionStrategy | null;
  /** Write up the branch that holds this item, to its end. Default: the thread's path. */
  itemId?: ItemId | null;
  /** That item's turn, where its id alone is ambiguous. */
  turnId?: TurnId | null;
}

/** Result of `thread/handover`. */
export interface ThreadHandoverResponse {
  /** The handover, in the form asked for. */
  handover: HandoverContent;
}

/** What a thread has beside its events. */
export interface ThreadHeader {
  /** The title. */
  name?: string | null;
  /** When it was created, in Unix milliseconds. */
  createdAtMs?: number | null;
  /** The tool or client that it comes from. */
  originator?: string | null;
  /** The `externalId` of the thread whose sub-agent this one records. */
  parentExternalId?: string | null;
  /** The creator's own word for what the thread is. */
  threadSource?: string | null;
  /** The project that the client files it under. */
  projectId?: string | null;
  /** The repository's state. */
  gitInfo?: GitInfo | null;
  /** The caller's own JSON object. */
  metadata?: unknown;
  /** Whether it is archived. */
  archived?: boolean;
}

/** A thread's id: a UUID. */
export type ThreadId = string;

/** Params of `thread/import`, which applies a batch of events atomically.  With no events and no `cursor` it creates nothing, and reports where the last import stopped. */
export interface ThreadImportParams {
  /** The thread's key. The first batch creates the thread, unless this is a bound session's. */
  externalId: string;
  /** What the thread is created with. Later batches may still bring its name and its parent. */
  header?: ThreadHeader;
  /** What happened, in order. */
  events?: ThreadEvent[];
  /** The cursor that the batch follows. Any other is a conflict, so no batch applies twice. */
  expectedCursor?: string | null;
  /** The importer's own note of how far it has got, up to 4,096 bytes. */
  cursor?: string | null;
  /** Creates the thread as a fork, so that the events follow what it inherits. It is ignored once the thread exists. */
  forkOf?: ForkSource | null;
  /** Archives the thread with this batch, or brings it back. */
  archived?: boolean | null;
  /** Makes the batch a conflict unless the thread is at this `seq`. */
  expectedSeq?: number | null;
  /** Which of a bound session's `seeds` the events follow. Each has a cursor of its own. A batch with one is a conflict unless the session is bound. */
  seed?: Seed | null;
  /** Whose thread it is. Each owner has `externalId`s of its own. Default: the token's owner. */
  owner?: string | null;
}

/** Result of `thread/import`. */
export interface ThreadImportResponse {
  /** The thread that has that `externalId`, or that the session is bound to, if there is one. */
  threadId: ThreadId | null;
  /** Its parent. Null while no thread has the header's `parentExternalId`. */
  parentThreadId: ThreadId | null;
  /** The cursor of the latest batch. */
  cursor: string | null;
  /** The thread's `seq` after the write. */
  seq: number | null;
  /** The session's binding, if it has one. A `settings` event of a bound session changes only the members that it has. */
  binding?: Binding | null;
  /** True if a client drives the session, or once did. A batch is then refused. */
  driven?: boolean | null;
  /** True if the session's thread was deleted. A batch would make a new one. */
  deleted?: boolean | null;
}

/** Params of `thread/inject_items`. */
export interface ThreadInjectItemsParams {
  /** The thread. */
  threadId: ThreadId;
  /** Items of OpenAI's Responses API. */
  items: unknown[];
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/inject_items`. */
export interface ThreadInjectItemsResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Something said or done in a turn. Fields that are not listed are kept as they were sent. With `extendedItems`, so are unknown types. */
export type ThreadItem =
  | UserMessageItem
  | HookPromptItem
  | AgentMessageItem
  | FunctionCallOutputItem
  | PlanItem
  | ReasoningItem
  | CommandExecutionItem
  | FileChangeItem
  | McpToolCallItem
  | DynamicToolCallItem
  | CollabAgentToolCallItem
  | SubAgentActivityItem
  | WebSearchItem
  | ImageViewItem
  | SleepItem
  | ImageGenerationItem
  | EnteredReviewModeItem
  | ExitedReviewModeItem
  | ContextCompactionItem
  | CustomItem
  | BranchSummaryItem;

/** An item, with its place and times. */
export interface ThreadItemEntry {
  /** Its turn. */
  turnId: TurnId;
  /** The item. */
  item: ThreadItem;
  /** When it started, in Unix milliseconds. */
  startedAtMs: number | null;
  /** When it was completed, in Unix milliseconds. */
  completedAtMs: number | null;
  /** Whether compaction must keep it. */
  pinned?: boolean | null;
  /** The label that it was given. */
  label?: string | null;
}

/** Params of `thread/items/injected`. */
export interface ThreadItemsInjectedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/items/list`. */
export interface ThreadItemsListParams {
  /** The thread. */
  threadId: ThreadId;
  /** Only this turn's items. */
  turnId?: TurnId | null;
  /** Where to go on from: a cursor of an earlier page. */
  cursor?: ItemCursor | null;
  /** The size of the page, from 1 to 100. Default: 25. */
  limit?: number | null;
  /** Default: `asc`. */
  sortDirection?: SortDirection | null;
}

/** Result of `thread/items/list`. */
export interface ThreadItemsListResponse {
  /** The items. */
  data: ThreadItemEntry[];
  /** The cursor of the next page, or null at the end. */
  nextCursor: string | null;
  /** With the opposite `sortDirection`, a page that starts at this one's first entry. */
  backwardsCursor: string | null;
}

/** Params of `thread/list`. A thread must pass every filter; an empty list filters nothing. */
export interface ThreadListParams {
  /** Where to go on from: a cursor of an earlier page. */
  cursor?: string | null;
  /** The size of the page, from 1 to 100. Default: 25. */
  limit?: number | null;
  /** What to order by. Default: `created_at`. */
  sortKey?: ThreadSortKey | null;
  /** Default: `desc`. */
  sortDirection?: SortDirection | null;
  /** List the archived threads, in place of the others. */
  archived?: boolean | null;
  /** Only threads with exactly this working folder. */
  cwd?: CwdFilter | null;
  /** Only threads whose name or preview contains this. */
  searchTerm?: string | null;
  /** Only the thread with this key. */
  externalId?: string | null;
  /** Only threads whose `metadata` has each of this object's members. */
  metadata?: unknown;
  /** Only the threads of this one's sub-agents. */
  parentThreadId?: ThreadId | null;
  /** Only the threads of this one's sub-agents, at any depth. */
  ancestorThreadId?: ThreadId | null;
  /** Only threads with one of these providers. */
  modelProviders?: string[] | null;
  /** Only threads that one of these clients created. */
  originators?: string[] | null;
  /** Codex's kinds of source. `vscode` matches the threads that have a turn. */
  sourceKinds?: string[] | null;
  /** Only threads filed under this project. */
  projectId?: string | null;
  /** Only threads in this section of Codex's. None is in any. */
  sectionId?: string | null;
  /** Only these threads. */
  includedThreadIds?: ThreadId[] | null;
  /** None of these threads. */
  excludedThreadIds?: ThreadId[] | null;
  /** Only threads whose `updatedAt` is after this. */
  updatedAfter?: number | null;
  /** Only threads whose `updatedAt` is before this. */
  updatedBefore?: number | null;
  /** Only threads whose working folder is this one, or lies below it. */
  under?: string | null;
  /** Only threads that changed this file: its whole path, or an end such as `src/main.rs`. What a fork inherited does not count. */
  file?: string | null;
  /** Only the threads of this owner. */
  owner?: string | null;
}

/** Result of `thread/list`. */
export interface ThreadListResponse {
  /** The threads, without their turns. */
  data: Thread[];
  /** The cursor of the next page, or null at the end. */
  nextCursor: string | null;
  /** With the opposite `sortDirection`, a page that starts at this one's first entry. */
  backwardsCursor: string | null;
}

/** Params of `thread/list/subscribe`. */
export type ThreadListSubscribeParams = Record<string, never>;

/** Result of `thread/list/subscribe`. */
export type ThreadListSubscribeResponse = Record<string, never>;

/** Params of `thread/list/unsubscribe`. */
export type ThreadListUnsubscribeParams = Record<string, never>;

/** Result of `thread/list/unsubscribe`. */
export type ThreadListUnsubscribeResponse = Record<string, never>;

/** Params of `thread/loaded/list`. */
export interface ThreadLoadedListParams {
  /** Where to go on from: a cursor of an earlier page. */
  cursor?: string | null;
  /** The size of the page. Default: all. */
  limit?: number | null;
}

/** Result of `thread/loaded/list`. */
export interface ThreadLoadedListResponse {
  /** The threads' ids. */
  data: ThreadId[];
  /** The cursor of the next page, or null at the end. */
  nextCursor: string | null;
}

/** One stored message or typed item. */
export interface ThreadMessageEntry {
  /** Names it while it is on the thread's path: as a `cursor`, or as a checkout's `beforeMessageId`. */
  id: string;
  /** Its turn, or null if it was injected. */
  turnId: TurnId | null;
  /** The items that it begins or finishes. */
  itemIds: ItemId[];
  /** The message as it was recorded, if that was in the format asked for. Otherwise what it converts to: none for reasoning, and two for a finished call. Nothing is mended, so only `thread/context` gives a request that an API is sure to accept. */
  messages: unknown[];
}

/** Params of `thread/messages/list`. */
export interface ThreadMessagesListParams {
  /** The thread. */
  threadId: ThreadId;
  /** The shape of the messages. Default: `items`. */
  format?: Format | null;
  /** Where to start: the `nextCursor` of an earlier page, or the `id` of an entry. */
  cursor?: string | null;
  /** The size of the page, from 1 to 1,000. Default: 100. */
  limit?: number | null;
  /** Default: `asc`. */
  sortDirection?: SortDirection | null;
}

/** Result of `thread/messages/list`. */
export interface ThreadMessagesListResponse {
  /** The stored messages. */
  data: ThreadMessageEntry[];
  /** The cursor of the next page, or null at the end. */
  nextCursor: string | null;
  /** Whether the path has a compaction, so that `thread/context` gives less than this history. */
  compacted: boolean;
  /** The thread's `seq` when it was read. */
  seq: number;
}

/** Params of `thread/metadata/update`. What is left out stays as it is. */
export interface ThreadMetadataUpdateParams {
  /** The thread. */
  threadId: ThreadId;
  /** A JSON object, in place of the present one. */
  metadata?: unknown;
  /** Changes to the repository's state. */
  gitInfo?: GitInfoUpdate | null;
  /** The project to file it under. An empty text clears it. */
  projectId?: string | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
  /** Leave `updatedAt` as it is, so that the thread keeps its place in lists and its age. */
  keepUpdatedAt?: boolean | null;
}

/** Result of `thread/metadata/update`. */
export interface ThreadMetadataUpdateResponse {
  /** The thread, without its turns. */
  thread: Thread;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/metadata/updated`. */
export interface ThreadMetadataUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread as it now stands, without its turns. */
  thread: Thread;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/name/updated`. */
export interface ThreadNameUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** Its title. */
  threadName: string | null;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** What a guard is asked about. */
export type ThreadOperation =
  /** `thread/fork` */
  | "fork"
  /** `thread/revert`, or `turn/start` with a `beforeTurnId`. */
  | "revert"
  /** `thread/checkout` */
  | "checkout"
  /** `thread/compact`, `thread/compact/start`, or an automatic compaction. */
  | "compaction";

/** Params of `thread/prune`. It needs `owner` or `updatedBefore`, and refuses any member that it does not know. */
export interface ThreadPruneParams {
  /** Only the threads of this owner. */
  owner?: string | null;
  /** Only threads whose `updatedAt` is before this. */
  updatedBefore?: number | null;
  /** Only count them. */
  dryRun?: boolean | null;
}

/** Result of `thread/prune`. */
export interface ThreadPruneResponse {
  /** How many threads were deleted, or would be, with those of sub-agents. */
  deleted: number;
}

/** Params of `thread/read`. */
export interface ThreadReadParams {
  /** The thread. */
  threadId: ThreadId;
  /** Fill `thread.turns`, with all their items. */
  includeTurns?: boolean | null;
}

/** Result of `thread/read`. */
export interface ThreadReadResponse {
  /** The thread. */
  thread: Thread;
}

/** Params of `thread/redacted`. */
export interface ThreadRedactedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after the change. */
  seq: number;
}

/** Params of `thread/restore`. */
export interface ThreadRestoreParams {
  /** The JSON form of a handover. */
  handover: Handover;
  /** The new thread's working folder. Default: the handover's. */
  cwd?: string | null;
}

/** Params of `thread/resume`. */
export interface ThreadResumeParams {
  /** The thread. */
  threadId: ThreadId;
  /** Leave `thread.turns` empty, to read them in pages. */
  excludeTurns?: boolean | null;
  /** Replay the changes after this one as notifications, and return no turns. */
  afterSeq?: number | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
  /** The working folder. A relative one starts from the connection's own. */
  cwd?: string | null;
  /** A short way to give `sandboxPolicy`. */
  sandbox?: SandboxMode | null;
  /** The model's name. */
  model?: string | null;
  /** Who serves the model. */
  modelProvider?: string | null;
  /** How hard the model should reason. */
  effort?: string | null;
  /** How much of its reasoning the model should summarise. */
  summary?: string | null;
  /** The provider's service tier. */
  serviceTier?: string | null;
  /** The manner that the agent should take. */
  personality?: string | null;
  /** The system prompt. */
  baseInstructions?: string | null;
  /** Instructions that follow the system prompt. */
  developerInstructions?: string | null;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy?: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer?: string | null;
  /** What the agent's commands may touch, in Codex's shape. */
  sandboxPolicy?: unknown;
  /** The mode of working, in Codex's shape. */
  collaborationMode?: unknown;
  /** Tools that the client runs, in Codex's shape. */
  dynamicTools?: unknown[] | null;
  /** Any other settings for the agent. */
  config?: unknown;
  /** The name of the attached agent that is to answer the thread. An empty text clears it. */
  agent?: string | null;
  /** When and how the context is compacted. It replaces the whole policy. */
  compaction?: CompactionPolicy | null;
}

/** Result of `thread/resume`. */
export interface ThreadResumeResponse {
  /** The thread. */
  thread: Thread;
  /** The model's name, or `none`. */
  model: string;
  /** Who serves the model, or `none`. */
  modelProvider: string;
  /** How hard the model should reason. */
  reasoningEffort: string | null;
  /** The provider's service tier. */
  serviceTier: string | null;
  /** The working folder. */
  cwd: string;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer: string;
  /** What the agent's commands may touch, in Codex's shape. */
  sandbox: unknown;
  /** When and how the context is compacted. */
  compaction?: CompactionPolicy | null;
  /** The thread's `seq`. */
  seq: number;
  /** A cursor for `thread/turns/list`, descending from the latest turn. */
  turnsBackwardsCursor: string | null;
  /** A cursor for `thread/items/list`, descending from the latest item. */
  itemsBackwardsCursor: string | null;
  /** The changes after `afterSeq` cannot be replayed: read the thread afresh. */
  resync: boolean;
  /** The agent that the thread has picked by name, if it has. */
  agent?: string | null;
}

/** Params of `thread/revert`. */
export interface ThreadRevertParams {
  /** The thread. */
  threadId: ThreadId;
  /** The first turn to leave behind. */
  beforeTurnId: TurnId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
  /** Whether the items that stay on the path keep the pins and labels that they have now. Default: they get those that they had at that point. */
  keepPins?: boolean | null;
}

/** Result of `thread/revert`. */
export interface ThreadRevertResponse {
  /** The thread, without its turns. */
  thread: Thread;
  /** A cursor for `thread/turns/list`, descending from the latest turn. */
  turnsBackwardsCursor: string | null;
  /** A cursor for `thread/items/list`, descending from the latest item. */
  itemsBackwardsCursor: string | null;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/reverted`. */
export interface ThreadRevertedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/search`. */
export interface ThreadSearchParams {
  /** A substring of a user or agent message, in any letter case. */
  searchTerm: string;
  /** Where to go on from: a cursor of an earlier page. */
  cursor?: string | null;
  /** The size of the page, from 1 to 100. Default: 25. */
  limit?: number | null;
  /** What to order by. Default: `created_at`. */
  sortKey?: ThreadSortKey | null;
  /** Default: `desc`. */
  sortDirection?: SortDirection | null;
  /** As in `thread/list`. */
  sourceKinds?: string[] | null;
  /** Search the archived threads, in place of the others. */
  archived?: boolean | null;
}

/** Result of `thread/search`. */
export interface ThreadSearchResponse {
  /** The threads that match, once each. */
  data: ThreadSearchResult[];
  /** The cursor of the next page, or null at the end. */
  nextCursor: string | null;
  /** With the opposite `sortDirection`, a page that starts at this one's first entry. */
  backwardsCursor: string | null;
}

/** A thread that matches a search. */
export interface ThreadSearchResult {
  /** The thread, without its turns. */
  thread: Thread;
  /** The text around a match. */
  snippet: string;
}

/** Params of `thread/name/set`. */
export interface ThreadSetNameParams {
  /** The thread. */
  threadId: ThreadId;
  /** The title. It is trimmed, and may not be blank. */
  name: string;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/name/set`. */
export interface ThreadSetNameResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** A thread's settings, with a default wherever Codex's clients need a value. */
export interface ThreadSettings {
  /** The working folder. */
  cwd: string;
  /** The model's name, or `none`. */
  model: string;
  /** Who serves the model, or `none`. */
  modelProvider: string;
  /** How hard the model should reason. */
  effort: string | null;
  /** How much of its reasoning the model should summarise. */
  summary: string | null;
  /** The provider's service tier. */
  serviceTier: string | null;
  /** The manner that the agent should take. */
  personality: string | null;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer: string;
  /** What the agent's commands may touch, in Codex's shape. */
  sandboxPolicy: unknown;
  /** The mode of working, in Codex's shape. */
  collaborationMode: unknown;
  /** The name of the attached agent that answers the thread. */
  agent?: string | null;
  /** When and how the context is compacted. */
  compaction?: CompactionPolicy | null;
}

/** Params of `thread/settings/update`. What is left out stays as it is. */
export interface ThreadSettingsUpdateParams {
  /** The thread. */
  threadId: ThreadId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
  /** The working folder. A relative one starts from the connection's own. */
  cwd?: string | null;
  /** A short way to give `sandboxPolicy`. */
  sandbox?: SandboxMode | null;
  /** The model's name. */
  model?: string | null;
  /** Who serves the model. */
  modelProvider?: string | null;
  /** How hard the model should reason. */
  effort?: string | null;
  /** How much of its reasoning the model should summarise. */
  summary?: string | null;
  /** The provider's service tier. */
  serviceTier?: string | null;
  /** The manner that the agent should take. */
  personality?: string | null;
  /** The system prompt. */
  baseInstructions?: string | null;
  /** Instructions that follow the system prompt. */
  developerInstructions?: string | null;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy?: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer?: string | null;
  /** What the agent's commands may touch, in Codex's shape. */
  sandboxPolicy?: unknown;
  /** The mode of working, in Codex's shape. */
  collaborationMode?: unknown;
  /** Tools that the client runs, in Codex's shape. */
  dynamicTools?: unknown[] | null;
  /** Any other settings for the agent. */
  config?: unknown;
  /** The name of the attached agent that is to answer the thread. An empty text clears it. */
  agent?: string | null;
  /** When and how the context is compacted. It replaces the whole policy. */
  compaction?: CompactionPolicy | null;
}

/** Result of `thread/settings/update`. */
export interface ThreadSettingsUpdateResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/settings/updated`. */
export interface ThreadSettingsUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** Its settings. */
  threadSettings: ThreadSettings;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** What threads are ordered by. */
export type ThreadSortKey =
  /** When they were created. */
  | "created_at"
  /** When they last changed. */
  | "updated_at"
  /** The same as `updated_at`. */
  | "recency_at"
  /** The same as `created_at`: there are no sections. */
  | "section_position";

/** Params of `thread/start`. */
export interface ThreadStartParams {
  /** Keep the thread in memory only. */
  ephemeral?: boolean | null;
  /** The caller's own key. If a thread has it already, that thread is returned. */
  externalId?: string | null;
  /** Any JSON object. */
  metadata?: unknown;
  /** The thread whose sub-agent this one records. */
  parentThreadId?: ThreadId | null;
  /** The caller's own word for what the thread is. */
  threadSource?: string | null;
  /** The project to file it under. */
  projectId?: string | null;
  /** The working folder. A relative one starts from the connection's own. */
  cwd?: string | null;
  /** A short way to give `sandboxPolicy`. */
  sandbox?: SandboxMode | null;
  /** The model's name. */
  model?: string | null;
  /** Who serves the model. */
  modelProvider?: string | null;
  /** How hard the model should reason. */
  effort?: string | null;
  /** How much of its reasoning the model should summarise. */
  summary?: string | null;
  /** The provider's service tier. */
  serviceTier?: string | null;
  /** The manner that the agent should take. */
  personality?: string | null;
  /** The system prompt. */
  baseInstructions?: string | null;
  /** Instructions that follow the system prompt. */
  developerInstructions?: string | null;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy?: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer?: string | null;
  /** What the agent's commands may touch, in Codex's shape. */
  sandboxPolicy?: unknown;
  /** The mode of working, in Codex's shape. */
  collaborationMode?: unknown;
  /** Tools that the client runs, in Codex's shape. */
  dynamicTools?: unknown[] | null;
  /** Any other settings for the agent. */
  config?: unknown;
  /** The name of the attached agent that is to answer the thread. An empty text clears it. */
  agent?: string | null;
  /** When and how the context is compacted. It replaces the whole policy. */
  compaction?: CompactionPolicy | null;
  /** Whose thread it is: any name. Default: the parent's owner, or the token's. */
  owner?: string | null;
  /** Whether this connection subscribes to the thread. Default: true. */
  subscribe?: boolean | null;
}

/** How a thread came to be. */
export type ThreadStartReason =
  /** By `thread/start`. */
  | "start"
  /** By `thread/fork`. */
  | "fork"
  /** From another tool's session. */
  | "import"
  /** From a handover or a backup. */
  | "restore";

/** Result of `thread/start`. */
export interface ThreadStartResponse {
  /** The thread. */
  thread: Thread;
  /** The model's name, or `none`. */
  model: string;
  /** Who serves the model, or `none`. */
  modelProvider: string;
  /** How hard the model should reason. */
  reasoningEffort: string | null;
  /** The provider's service tier. */
  serviceTier: string | null;
  /** The working folder. */
  cwd: string;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer: string;
  /** What the agent's commands may touch, in Codex's shape. */
  sandbox: unknown;
  /** When and how the context is compacted. */
  compaction?: CompactionPolicy | null;
  /** The thread's `seq`. */
  seq: number;
  /** Whether this call made the thread, and did not find it by its `externalId`. */
  created?: boolean;
}

/** Params of `thread/started`. */
export interface ThreadStartedNotification {
  /** The thread, without its turns. */
  thread: Thread;
  /** How it came to be. */
  reason: ThreadStartReason;
  /** The thread's `seq`. */
  seq: number;
}

/** What a thread is doing. */
export type ThreadStatus =
  /** Nobody has started or resumed it lately. */
  | {
      type: "notLoaded";
    }
  /** It is loaded, with no open turn. */
  | {
      type: "idle";
    }
  /** Its last live turn failed. */
  | {
      type: "systemError";
    }
  /** It has an open turn. */
  | {
      type: "active";
      /** What the turn is waiting for. */
      activeFlags: ThreadActiveFlag[];
    };

/** Params of `thread/status/changed`. */
export interface ThreadStatusChangedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** What it is doing now. */
  status: ThreadStatus;
}

/** The tokens that a thread has used. */
export interface ThreadTokenUsage {
  /** By all its model calls. */
  total: TokenUsage;
  /** By the latest. */
  last: TokenUsage;
  /** The model's window, where it is known. */
  modelContextWindow: number | null;
}

/** Params of `thread/tokenUsage/updated`. */
export interface ThreadTokenUsageUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The tokens used. */
  tokenUsage: ThreadTokenUsage;
  /** The thread's `seq` after this change. The report that follows `thread/resume` has none. */
  seq?: number | null;
}

/** Params of `thread/tree/changed`. */
export interface ThreadTreeChangedNotification {
  /** A thread whose `thread/tree` now reads differently. */
  threadId: ThreadId;
}

/** Params of `thread/tree`. */
export interface ThreadTreeParams {
  /** The thread. */
  threadId: ThreadId;
  /** Give only the thread's own branches, at a cost that does not grow with its family. */
  excludeThreads?: boolean | null;
}

/** Result of `thread/tree`. */
export interface ThreadTreeResponse {
  /** The family: the threads that forks connect to this one, and this one. */
  threads: TreeThread[];
  /** This thread's own branches: its path, and those that it left. */
  branches: TreeBranch[];
}

/** Params of `thread/turns/list`. */
export interface ThreadTurnsListParams {
  /** The thread. */
  threadId: ThreadId;
  /** Where to go on from: a cursor of an earlier page. */
  cursor?: string | null;
  /** The size of the page, from 1 to 100. Default: 25. */
  limit?: number | null;
  /** Default: `desc`. */
  sortDirection?: SortDirection | null;
  /** How many of each turn's items to give. Default: `summary`. */
  itemsView?: TurnItemsView | null;
}

/** Result of `thread/turns/list`. */
export interface ThreadTurnsListResponse {
  /** The turns. */
  data: Turn[];
  /** The cursor of the next page, or null at the end. */
  nextCursor: string | null;
  /** With the opposite `sortDirection`, a page that starts at this one's first entry. */
  backwardsCursor: string | null;
}

/** Params of `thread/unarchive`. */
export interface ThreadUnarchiveParams {
  /** The thread. */
  threadId: ThreadId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `thread/unarchive`. */
export interface ThreadUnarchiveResponse {
  /** The thread, without its turns. */
  thread: Thread;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `thread/unarchived`. */
export interface ThreadUnarchivedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `thread/unguard`. */
export interface ThreadUnguardParams {
  /** The thread. */
  threadId: ThreadId;
}

/** Result of `thread/unguard`. */
export type ThreadUnguardResponse = Record<string, never>;

/** Params of `thread/unsubscribe`. */
export interface ThreadUnsubscribeParams {
  /** The thread. */
  threadId: ThreadId;
}

/** Result of `thread/unsubscribe`. */
export interface ThreadUnsubscribeResponse {
  /** What was found. */
  status: ThreadUnsubscribeStatus;
}

/** What `thread/unsubscribe` found. */
export type ThreadUnsubscribeStatus =
  /** The thread is not loaded. */
  | "notLoaded"
  /** The connection was not subscribed. */
  | "notSubscribed"
  /** The subscription has ended. */
  | "unsubscribed";

/** Params of `thread/updated`. */
export interface ThreadUpdatedNotification {
  /** The thread as it now stands, without its turns. */
  thread: Thread;
}

/** Params of `token/create`. A member that is not known is refused, since a misspelt limit would give a token more than was meant. */
export interface TokenCreateParams {
  /** What it is listed, logged and revoked by. No other token may have it. */
  name: string;
  /** Whose threads it is confined to. Without one it reaches the whole store. */
  owner?: string | null;
  /** Whether it may only read. */
  readOnly?: boolean | null;
  /** When it stops working, in Unix seconds. Default: never. */
  expiresAt?: number | null;
  /** Whether an owner's turns may use the operator's agents and model. */
  sharedAgents?: boolean | null;
  /** The requests that it may make in a second, on each node. Default: 1,000 with an owner, and otherwise no limit. */
  requestsPerSecond?: number | null;
  /** The connections that it may have open, on each node. Default: 64 with an owner, and otherwise no limit. */
  maxConnections?: number | null;
}

/** Result of `token/create`. */
export interface TokenCreateResponse {
  /** The secret. It is given this once: the store keeps only its digest. */
  token: string;
}

/** What a token allows. */
export interface TokenInfo {
  /** Its name. */
  name: string;
  /** Whose threads it is confined to. */
  owner: string | null;
  /** Whether it may only read. */
  readOnly: boolean;
  /** Whether its turns may use the operator's agents and model. */
  sharedAgents: boolean;
  /** When it was made, in Unix seconds. */
  createdAt: number;
  /** When it stops working, in Unix seconds. */
  expiresAt: number | null;
  /** The requests that it may make in a second, on each node. */
  requestsPerSecond: number | null;
  /** The connections that it may have open, on each node. */
  maxConnections: number | null;
}

/** Params of `token/list`. */
export type TokenListParams = Record<string, never>;

/** Result of `token/list`. */
export interface TokenListResponse {
  /** The tokens that work, by name. */
  data: TokenInfo[];
}

/** Params of `token/revoke`. */
export interface TokenRevokeParams {
  /** The token's name. */
  name: string;
}

/** Result of `token/revoke`. */
export type TokenRevokeResponse = Record<string, never>;

/** Tokens that a model read and wrote. */
export interface TokenUsage {
  /** Input and output together. */
  totalTokens?: number;
  /** Tokens read, cached ones included. */
  inputTokens?: number;
  /** Input tokens read from the provider's cache. */
  cachedInputTokens?: number;
  /** Input tokens written to the provider's cache. */
  cacheWriteInputTokens?: number;
  /** Tokens written, reasoning included. */
  outputTokens?: number;
  /** Output tokens spent on reasoning. */
  reasoningOutputTokens?: number;
}

/** One part of a tool's answer. */
export type ToolOutput =
  /** Text. */
  | {
      type: "inputText";
      /** The text. */
      text: string;
    }
  /** An image. */
  | {
      type: "inputImage";
      /** A web address, or a `data:` URL. */
      imageUrl: string;
    }
  /** Sound. */
  | {
      type: "inputAudio";
      /** A web address, or a `data:` URL. */
      audioUrl: string;
    };

/** The user's answer to one question. */
export interface ToolRequestUserInputAnswer {
  /** What was chosen or typed. */
  answers: string[];
}

/** An answer to choose. */
export interface ToolRequestUserInputOption {
  /** The answer. */
  label: string;
  /** What choosing it means. */
  description: string;
}

/** Params of `item/tool/requestUserInput`. */
export interface ToolRequestUserInputParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** The call that asks. */
  itemId: ItemId;
  /** What is asked. */
  questions: ToolRequestUserInputQuestion[];
  /** Whether the turn waits for the answers. */
  isBlocking?: boolean | null;
}

/** A question for the user. */
export interface ToolRequestUserInputQuestion {
  /** The key of its answer. */
  id: string;
  /** A short title. */
  header: string;
  /** The question. */
  question: string;
  /** Answers to choose from. */
  options?: ToolRequestUserInputOption[] | null;
}

/** Result of `item/tool/requestUserInput`. */
export interface ToolRequestUserInputResponse {
  /** The answers, by the id of their question. */
  answers: Record<string, ToolRequestUserInputAnswer>;
}

/** A path that a thread is on, or once was. */
export interface TreeBranch {
  /** The last item that it shares with the branch that it grew from. */
  branchPoint: BranchPoint | null;
  /** Its last turn. */
  lastTurnId: TurnId | null;
  /** Its last item, which `thread/checkout` returns to. */
  lastItemId: ItemId | null;
  /** The start of what was first said on it. */
  preview: string;
  /** The number of items on it. */
  itemCount: number;
  /** Whether the thread's head is on it. */
  active: boolean;
}

/** A thread of a family. */
export interface TreeThread {
  /** The thread, without its turns. */
  thread: Thread;
  /** The thread that it is a fork of. */
  forkedFromId: ThreadId | null;
  /** The last item that it took from its source. */
  branchPoint: BranchPoint | null;
}

/** One request from the user, and all that the agent did about it. */
export interface Turn {
  /** The turn's id. A fork keeps it. */
  id: TurnId;
  /** The items that `itemsView` selects, oldest first. */
  items: ThreadItem[];
  /** How many of the turn's items `items` holds. */
  itemsView: TurnItemsView;
  /** Whether it is running, or how it ended. */
  status: TurnStatus;
  /** Why it failed. */
  error: TurnError | null;
  /** When it started, in Unix seconds. */
  startedAt: number | null;
  /** When it ended, in Unix seconds. */
  completedAt: number | null;
  /** How long it ran. */
  durationMs: number | null;
  /** The tokens that its model calls used, where they were reported. */
  usage?: TokenUsage | null;
}

/** Params of `turn/close`. */
export interface TurnCloseParams {
  /** The thread. */
  threadId: ThreadId;
  /** The open turn. */
  turnId: TurnId;
  /** How it ended. Default: `completed`, or `failed` if there is an `error`. */
  status?: TurnStatus | null;
  /** Why it failed. */
  error?: TurnError | null;
  /** The tokens of the latest model call, which correct the size of the context: a `TokenUsage`, or with a provider's `format` that API's own `usage` object. */
  usage?: unknown;
  /** The shape of `usage`. Default: `items`. */
  format?: Format | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `turn/close`. */
export interface TurnCloseResponse {
  /** The turn, with its first user message and its last agent message. */
  turn: Turn;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `turn/completed`. */
export interface TurnCompletedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn, with its last agent message if it has one. */
  turn: Turn;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Params of `turn/diff/updated`. */
export interface TurnDiffUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** All the turn's edits so far, as a unified diff. */
  diff: string;
}

/** Why a turn failed. */
export interface TurnError {
  /** The cause, for people. */
  message: string;
  /** The cause as one of Codex's error codes, such as `"contextWindowExceeded"`. */
  codexErrorInfo?: unknown;
  /** More about the cause. */
  additionalDetails?: string | null;
}

/** A turn's id: up to 256 bytes, unique on its thread's path. */
export type TurnId = string;

/** Params of `turn/interrupt`. */
export interface TurnInterruptParams {
  /** The thread. */
  threadId: ThreadId;
  /** The running turn. */
  turnId: TurnId;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `turn/interrupt`. */
export interface TurnInterruptResponse {
  /** The thread's `seq` after the write. */
  seq: number;
}

/** How many of a turn's items are given. */
export type TurnItemsView =
  /** None. */
  | "notLoaded"
  /** The first user message and the last agent message. */
  | "summary"
  /** All. */
  | "full";

/** Params of `turn/open`. */
export interface TurnOpenParams {
  /** The thread. */
  threadId: ThreadId;
  /** The caller's own id for the turn. The last turn's id continues it, and takes it over. */
  turnId?: TurnId | null;
  /** Give the turn no owner, so that it outlives this connection. */
  detached?: boolean | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `turn/open`. */
export interface TurnOpenResponse {
  /** The turn, without its items. */
  turn: Turn;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** A step of a plan. */
export interface TurnPlanStep {
  /** What is to be done. */
  step: string;
  /** How far it has got. */
  status: TurnPlanStepStatus;
}

/** How far a step of a plan has got. */
export type TurnPlanStepStatus =
  /** It has not begun. */
  | "pending"
  /** It has begun. */
  | "inProgress"
  /** It is done. */
  | "completed";

/** Params of `turn/plan/updated`. */
export interface TurnPlanUpdatedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn. */
  turnId: TurnId;
  /** Why the plan changed. */
  explanation?: string | null;
  /** The steps. */
  plan: TurnPlanStep[];
}

/** Params of `turn/record`. */
export interface TurnRecordParams {
  /** The thread. */
  threadId: ThreadId;
  /** What was said and done, in order. */
  items: MessageInput[];
  /** The shape of `items` and `usage`. Default: `items`. */
  format?: Format | null;
  /** The caller's own id for the turn, which makes a retry safe. */
  turnId?: TurnId | null;
  /** How it ended. Default: `completed`, or `failed` if there is an `error`. */
  status?: TurnStatus | null;
  /** Why it failed. */
  error?: TurnError | null;
  /** The tokens of the latest model call, which correct the size of the context: a `TokenUsage`, or with a provider's `format` that API's own `usage` object. */
  usage?: unknown;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `turn/record`. */
export interface TurnRecordResponse {
  /** The turn, with all its items and their ids. */
  turn: Turn;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `turn/run`. */
export interface TurnRunParams {
  /** The thread. */
  threadId: ThreadId;
  /** The turn, which is open and belongs to this agent. */
  turnId: TurnId;
  /** The user's message, which is already stored. */
  input: UserInput[];
  /** The thread's settings. */
  settings: Settings;
  /** A JSON Schema that the final answer must fit. */
  outputSchema?: unknown;
}

/** Params of `turn/start`. Settings apply to this turn and to later ones. */
export interface TurnStartParams {
  /** The thread. */
  threadId: ThreadId;
  /** The user's message, as `UserInput` parts. */
  input: UserInput[];
  /** The caller's own key for the message, which makes a retry safe. */
  clientUserMessageId?: string | null;
  /** Revert to before this turn first, in the same write. */
  beforeTurnId?: TurnId | null;
  /** A JSON Schema that the final answer must fit. */
  outputSchema?: unknown;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
  /** The working folder. A relative one starts from the connection's own. */
  cwd?: string | null;
  /** A short way to give `sandboxPolicy`. */
  sandbox?: SandboxMode | null;
  /** The model's name. */
  model?: string | null;
  /** Who serves the model. */
  modelProvider?: string | null;
  /** How hard the model should reason. */
  effort?: string | null;
  /** How much of its reasoning the model should summarise. */
  summary?: string | null;
  /** The provider's service tier. */
  serviceTier?: string | null;
  /** The manner that the agent should take. */
  personality?: string | null;
  /** The system prompt. */
  baseInstructions?: string | null;
  /** Instructions that follow the system prompt. */
  developerInstructions?: string | null;
  /** When the agent must ask first, in Codex's shape. */
  approvalPolicy?: unknown;
  /** Who answers requests for approval. */
  approvalsReviewer?: string | null;
  /** What the agent's commands may touch, in Codex's shape. */
  sandboxPolicy?: unknown;
  /** The mode of working, in Codex's shape. */
  collaborationMode?: unknown;
  /** Tools that the client runs, in Codex's shape. */
  dynamicTools?: unknown[] | null;
  /** Any other settings for the agent. */
  config?: unknown;
  /** The name of the attached agent that is to answer the thread. An empty text clears it. */
  agent?: string | null;
  /** When and how the context is compacted. It replaces the whole policy. */
  compaction?: CompactionPolicy | null;
}

/** Result of `turn/start`. */
export interface TurnStartResponse {
  /** The turn, as it starts. */
  turn: Turn;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** Params of `turn/started`. */
export interface TurnStartedNotification {
  /** The thread. */
  threadId: ThreadId;
  /** The turn, without its items. */
  turn: Turn;
  /** The thread's `seq` after this change. */
  seq: number;
}

/** Whether a turn is running, or how it ended. */
export type TurnStatus =
  /** It ran to its end. */
  | "completed"
  /** It was stopped, or its owner went away. */
  | "interrupted"
  /** It ended with an error. */
  | "failed"
  /** It is open. */
  | "inProgress";

/** Params of `turn/steer`. */
export interface TurnSteerParams {
  /** The thread. */
  threadId: ThreadId;
  /** The running turn. */
  expectedTurnId: TurnId;
  /** The user's message, as `UserInput` parts. */
  input: UserInput[];
  /** The caller's own key for the message, which makes a retry safe. */
  clientUserMessageId?: string | null;
  /** Refuse with `conflict` unless the thread is at this `seq`. */
  expectedSeq?: number | null;
}

/** Result of `turn/steer`. */
export interface TurnSteerResponse {
  /** The running turn. */
  turnId: TurnId;
  /** The thread's `seq` after the write. */
  seq: number;
}

/** What model calls can be grouped by. */
export type UsageGroup =
  /** The day on which it was reported. */
  | "day"
  /** The model that its reply names, or else the thread's model at the time. */
  | "model"
  /** The thread's working folder at the time. */
  | "cwd"
  /** The thread's owner. */
  | "owner"
  /** The thread that it was made in. */
  | "thread";

/** Has a member for each entry of `groupBy`, except where the calls have no model or no owner. */
export interface UsageKey {
  /** As `2026-03-01`. */
  day?: string | null;
  /** The model's name. */
  model?: string | null;
  /** The working folder. */
  cwd?: string | null;
  /** The owner. */
  owner?: string | null;
  /** The thread's id. */
  thread?: ThreadId | null;
}

/** Params of `usage/read`. A model call must pass every filter. */
export interface UsageReadParams {
  /** Only the calls that were made in this thread: not those that it inherited, nor its sub-agents'. */
  threadId?: ThreadId | null;
  /** Only this owner's. */
  owner?: string | null;
  /** Only those that were made in this folder, or below it. */
  under?: string | null;
  /** Only from this time on, in Unix seconds. */
  since?: number | null;
  /** Only before this time, in Unix seconds. */
  until?: number | null;
  /** What each row stands for. Default: one row for all. */
  groupBy?: UsageGroup[] | null;
  /** Where a day begins: a name such as `Europe/Berlin`, or an offset such as `+05:30`. Default: UTC. */
  timeZone?: string | null;
}

/** Result of `usage/read`. */
export interface UsageReadResponse {
  /** By day if there are days, and then with the most tokens first. Empty if no call passes. */
  data: UsageRow[];
}

/** The sum of one group of model calls. */
export interface UsageRow {
  /** What they have in common. */
  key: UsageKey;
  /** Their tokens. */
  usage: TokenUsage;
}

/** One part of a user's message. */
export type UserInput =
  /** Text. */
  | {
      type: "text";
      /** The text. */
      text: string;
      /** Spans of the text that an editor draws specially. */
      text_elements?: unknown[];
    }
  /** An image, by `url` or by `fileId`. */
  | {
      type: "image";
      /** A web address, or a `data:` URL. */
      url?: string | null;
      /** A file at the provider. */
      fileId?: string | null;
      /** The resolution that the model should see it in. */
      detail?: string | null;
    }
  /** An image on the user's machine. The server does not open it. */
  | {
      type: "localImage";
      /** The image's file. */
      path: string;
    }
  /** Sound, by `url` or by `fileId`. */
  | {
      type: "audio";
      /** A web address, or a `data:` URL. */
      url?: string | null;
      /** A file at the provider. */
      fileId?: string | null;
    }
  /** Sound on the user's machine. The server does not open it. */
  | {
      type: "localAudio";
      /** The recording's file. */
      path: string;
    }
  /** A skill that the user invoked. */
  | {
      type: "skill";
      /** The skill's name. */
      name: string;
      /** Where it is defined. */
      path: string;
    }
  /** Something that the user pointed at. */
  | {
      type: "mention";
      /** How it was named. */
      name: string;
      /** Where it is. */
      path: string;
    };

/** What the user said. */
export interface UserMessageInput {
  type: "userMessage";
  id?: ItemId;
  /** Text, images and mentions, in order. */
  content: UserInput[];
  /** The `clientUserMessageId` that it was sent with. */
  clientId?: string | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** What the user said. */
export interface UserMessageItem {
  type: "userMessage";
  id: ItemId;
  /** Text, images and mentions, in order. */
  content: UserInput[];
  /** The `clientUserMessageId` that it was sent with. */
  clientId?: string | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** What the record shows of a check. */
export type ValidationStatus =
  /** The command succeeded. */
  | "passed"
  /** The command failed. */
  | "failed"
  /** Neither an exit code nor a runner's output shows how it went. */
  | "unverified";

/** What became of a fact. */
export type Verdict =
  /** Its item stayed, or the summary says it. */
  | "kept"
  /** It left the context. It is still in the history. */
  | "dropped"
  /** Its item left, and the summary is encrypted or was not recorded. */
  | "unknown";

/** Params of `warning`. */
export interface WarningNotification {
  /** The thread that it concerns. */
  threadId: ThreadId | null;
  /** The warning, for people. */
  message: string;
}

/** A web search. */
export interface WebSearchInput {
  type: "webSearch";
  id?: ItemId;
  /** What was searched for. */
  query: string;
  /** The search, page visit or look-up in a page that was made. */
  action?: unknown;
  /** What was found. */
  results?: unknown[] | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}

/** A web search. */
export interface WebSearchItem {
  type: "webSearch";
  id: ItemId;
  /** What was searched for. */
  query: string;
  /** The search, page visit or look-up in a page that was made. */
  action?: unknown;
  /** What was found. */
  results?: unknown[] | null;
  /** When it started, in Unix milliseconds, if the writer said so. */
  startedAtMs?: number | null;
  /** When it was completed, in Unix milliseconds, if the writer said so. */
  completedAtMs?: number | null;
}
