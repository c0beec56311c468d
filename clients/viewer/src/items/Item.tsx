import {
  Bot,
  Box,
  Brain,
  Eye,
  GitBranch,
  Globe,
  Image,
  ListChecks,
  ScanSearch,
  Timer,
  Webhook,
} from "lucide";
import type { ThreadItem, UserInput } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { Code, Data } from "../text/Code";
import { duration, oneLine } from "../text/format";
import { Cited, Markdown, Verbatim } from "../text/Markdown";
import { Picture } from "../text/media";
import type { OpenThread } from "../thread/openThread";
import { Fold } from "../ui/Fold";
import { Answers } from "./Answers";
import { Compaction } from "./Compaction";
import { gistOfArguments, kindOf, plain } from "./describe";
import { Arguments, Command, Edits, Output, ToolCall } from "./tools";

export type ItemOf<T extends ThreadItem["type"]> = Extract<ThreadItem, { type: T }>;

export function Item({
  item,
  open,
  streaming,
}: {
  item: ThreadItem;
  open: OpenThread;
  streaming: boolean;
}) {
  const title = kindOf(item.type);
  switch (item.type) {
    case "userMessage":
      return <div class="bubble stack">{item.content.map(userPart)}</div>;
    case "agentMessage":
      return <Markdown text={item.text} live={streaming} />;
    case "reasoning": {
      const text = [...item.summary, ...item.content].join("\n\n");
      return (
        <Fold
          icon={Brain}
          title={title}
          detail={plain(text) || (streaming ? "" : "Not revealed")}
          open={streaming && text !== ""}
        >
          {() => <Markdown text={text || "*The provider did not reveal it.*"} live={streaming} />}
        </Fold>
      );
    }
    case "plan":
      return (
        <Fold icon={ListChecks} title={title} open>
          {() => <Markdown text={item.text} />}
        </Fold>
      );
    case "commandExecution":
      return <Command item={item} streaming={streaming} />;
    case "fileChange":
      return <Edits item={item} />;
    case "mcpToolCall":
    case "dynamicToolCall":
      return <ToolCall item={item} />;
    case "functionCallOutput":
      return (
        <Fold icon={Box} title={title} detail={item.name}>
          {() => <Output value={item.output} />}
        </Fold>
      );
    case "contextCompaction":
      return <Compaction item={item} open={open} />;
    case "hookPrompt": {
      const text = item.fragments.map((fragment) => fragment.text).join("\n\n");
      return (
        <Fold icon={Webhook} title={title} detail={oneLine(text)}>
          {() => <Code text={text} />}
        </Fold>
      );
    }
    case "branchSummary":
      return (
        <Fold icon={GitBranch} title={title} detail={plain(item.summary)}>
          {() => (
            <>
              <Cited text={item.summary} of={open} />
              <RouteLink to={{ thread: open.threadId, item: item.fromItemId }} class="link">
                Read that branch
              </RouteLink>
            </>
          )}
        </Fold>
      );
    case "collabAgentToolCall":
      return (
        <Fold icon={Bot} title={item.tool} detail={plain(item.prompt ?? "")}>
          {() => [
            <Markdown text={item.prompt ?? ""} />,
            ...item.receiverThreadIds.map(subAgentLink),
          ]}
        </Fold>
      );
    case "subAgentActivity":
      return (
        <Fold icon={Bot} title={`${title} ${item.kind}`} detail={item.agentPath}>
          {() => subAgentLink(item.agentThreadId)}
        </Fold>
      );
    case "enteredReviewMode":
    case "exitedReviewMode":
      return (
        <Fold icon={ScanSearch} title={title} detail={plain(item.review)}>
          {() => <Markdown text={item.review} />}
        </Fold>
      );
    case "imageGeneration":
      return (
        <Fold icon={Image} title={title} detail={item.revisedPrompt}>
          {() =>
            item.result ? (
              <Picture url={`data:image/png;base64,${item.result}`} />
            ) : (
              <Data value={item} />
            )
          }
        </Fold>
      );
    case "webSearch":
      return <RawItem item={item} icon={Globe} detail={item.query} />;
    case "imageView":
      return <RawItem item={item} icon={Eye} detail={item.path} />;
    case "sleep":
      return <RawItem item={item} icon={Timer} detail={duration(item.durationMs)} />;
    case "custom":
      if (item.kind === "threadle/answers") return <Answers data={item.data} />;
      return (
        <Fold icon={Box} title={item.kind} detail={gistOfArguments(item.data)}>
          {() => <Arguments value={item.data} />}
        </Fold>
      );
    default:
      return <RawItem item={item} />;
  }
}

/** Any item, as its JSON. */
export function RawItem({
  item,
  icon = Box,
  detail,
}: {
  item: ThreadItem;
  icon?: typeof Box;
  detail?: string;
}) {
  return (
    <Fold icon={icon} title={kindOf(item.type)} detail={detail}>
      {() => <Data value={item} />}
    </Fold>
  );
}

function subAgentLink(thread: string) {
  return (
    <RouteLink to={{ thread }} class="link">
      Open the sub-agent's thread
    </RouteLink>
  );
}

function userPart(part: UserInput) {
  switch (part.type) {
    case "text":
      return <Verbatim text={part.text} />;
    case "image":
      return <Picture url={part.url ?? ""} />;
    default:
      return <span class="chip">{"path" in part ? part.path : part.type}</span>;
  }
}
