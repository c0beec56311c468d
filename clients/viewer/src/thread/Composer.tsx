import { Square } from "lucide";
import { useState } from "preact/hooks";
import type { UserInput } from "threadle";
import { go } from "../app/route";
import { connected, once } from "../ui/actions";
import { IconButton } from "../ui/Icon";
import { AgentPicker, useAgents } from "./AgentPicker";
import { chooseAgent } from "./changes";
import { MessageBox, unsent } from "./MessageBox";
import { justStarted } from "./NewThread";
import type { OpenThread } from "./openThread";

export function Composer({ open }: { open: OpenThread }) {
  const { client, threadId, runningTurn } = open;
  const agents = useAgents(client).filter((agent) => (agent.threadId ?? threadId) === threadId);
  const [isNew] = useState(() => justStarted.delete(threadId));
  const send = async (input: UserInput[]) => {
    await (runningTurn
      ? connected(client).call("turn/steer", { threadId, input, expectedTurnId: runningTurn.id })
      : connected(client).call("turn/start", { threadId, input }));
    if (!open.transcript.following) go({ thread: threadId });
  };
  const stop = (turnId: string) =>
    once("stop", () => connected(client).call("turn/interrupt", { threadId, turnId }));
  return (
    <MessageBox
      text={unsent(threadId)}
      placeholder={runningTurn ? "Add to the running turn" : "Send a message"}
      focusFor={isNew}
      onSend={send}
    >
      {runningTurn ? (
        <IconButton icon={Square} label="Stop the turn" onClick={() => stop(runningTurn.id)} />
      ) : (
        <AgentPicker
          agents={agents}
          value={open.agent.value}
          onChange={(name) => chooseAgent(open, name)}
        />
      )}
    </MessageBox>
  );
}
