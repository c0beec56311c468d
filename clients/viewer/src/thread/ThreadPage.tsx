import { ArrowUpToLine, PanelRight } from "lucide";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import type { Thread } from "threadle";
import { closeOverlays, inspectorOpen } from "../app/layout";
import { RouteLink } from "../app/RouteLink";
import { route } from "../app/route";
import { mayWrite, type Server } from "../app/server";
import { useContextSize } from "../inspector/Context";
import { Inspector } from "../inspector/Inspector";
import { Meter } from "../inspector/Meter";
import { QuestionCard } from "../questions/QuestionCard";
import type { Questions } from "../questions/questions";
import { ListButton } from "../sidebar/Sidebar";
import { Status, titleOf } from "../sidebar/ThreadRow";
import { count } from "../text/format";
import { Button } from "../ui/Button";
import { IconButton } from "../ui/Icon";
import { Composer } from "./Composer";
import { unarchive } from "./changes";
import { OpenThread } from "./openThread";
import { TranscriptView } from "./TranscriptView";

interface Props {
  server: Server;
  threadId: string;
  questions: Questions;
}

export function ThreadPage({ server, threadId, questions }: Props) {
  const open = useMemo(() => new OpenThread(server, threadId), [server, threadId]);
  useLayoutEffect(() => () => open.close(), [open]);
  const at = route.value;
  useLayoutEffect(() => {
    if (at.thread === threadId) void open.showAddress();
  }, [open, at]);

  const thread = open.thread.value;
  const failure = open.failure.value;
  if (thread && !failure) return <Loaded open={open} thread={thread} questions={questions} />;
  return (
    <main class="page">
      <header class="bar bare">
        <ListButton />
      </header>
      {failure && (
        <div class="blank">
          <h1>This thread cannot be shown</h1>
          <p role="alert">{failure}</p>
          <RouteLink to={{}} class="button">
            Back to the threads
          </RouteLink>
        </div>
      )}
    </main>
  );
}

function Loaded({
  open,
  thread,
  questions,
}: {
  open: OpenThread;
  thread: Thread;
  questions: Questions;
}) {
  const size = useContextSize(open, thread.seq);
  const title = titleOf(thread);
  useEffect(() => {
    document.title = `${title} · threadle`;
    return () => {
      document.title = "threadle";
    };
  }, [title]);
  const toggleInspector = () => {
    inspectorOpen.value = !inspectorOpen.value;
  };
  const asked = questions.pending.value.filter(({ params }) => params.threadId === thread.id);
  return (
    <>
      <main class="page">
        <header class="bar">
          <ListButton />
          <h1 class="one-line" title={title}>
            {title}
          </h1>
          <Status thread={thread} />
          {thread.archived && <span class="chip">Archived</span>}
          {thread.archived && mayWrite(open.client) && (
            <Button onClick={() => unarchive(open)}>Unarchive</Button>
          )}
          <span class="grow" />
          {size && !inspectorOpen.value && <Meter size={size} brief />}
          <IconButton
            icon={ArrowUpToLine}
            label="First item"
            shortcut="g"
            onClick={() => open.show("start")}
          />
          <IconButton
            icon={PanelRight}
            label="Tree and context"
            shortcut="t"
            pressed={inspectorOpen.value}
            onClick={toggleInspector}
          />
        </header>
        <TranscriptView open={open} />
        <div class="dock">
          {/* One at a time, so that none moves under the pointer when another is answered. */}
          {asked[0] && <QuestionCard key={asked[0].key} question={asked[0]} open={open} />}
          {asked.length > 1 && (
            <p class="hint">{count(asked.length - 1, "more request")} after this one</p>
          )}
          {open.isWritable && open.transcript.span.value.onPath && <Composer open={open} />}
        </div>
      </main>
      {inspectorOpen.value && (
        <>
          <button
            type="button"
            class="scrim inspector-scrim"
            aria-label="Close the tree"
            onClick={closeOverlays}
          />
          <Inspector open={open} thread={thread} size={size} />
        </>
      )}
    </>
  );
}
