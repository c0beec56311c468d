import { useState } from "preact/hooks";
import { type Client, ThreadleError, type UserInput } from "threadle";
import { go, route } from "../app/route";
import { Suggestions } from "../sidebar/filters";
import { ListButton } from "../sidebar/Sidebar";
import type { ThreadList } from "../sidebar/threadList";
import { connected } from "../ui/actions";
import { AgentPicker, useAgents } from "./AgentPicker";
import { MessageBox, unsent } from "./MessageBox";

/** The threads whose first message has just been sent, so that typing goes on in their own box. */
export const justStarted = new Set<string>();

/** A thread is made by its first message, so there are no empty ones. */
export function NewThread({ client, list }: { client: Client; list: ThreadList }) {
  const agents = useAgents(client).filter((agent) => !agent.threadId);
  const [agent, setAgent] = useState("");
  const [folder, setFolder] = useState("");
  const ownFolder = agents.find(({ name }) => name === agent)?.cwd;

  const send = async (input: UserInput[]) => {
    const settings = {
      agent: agent || undefined,
      cwd: folder.trim() || ownFolder,
      subscribe: false,
    };
    const threadId = (await connected(client).call("thread/start", settings)).thread.id;
    try {
      await connected(client).call("turn/start", { threadId, input });
    } catch (error) {
      // Without an answer from the server, the turn may have begun.
      if (error instanceof ThreadleError) await client.call("thread/delete", { threadId });
      throw error;
    }
    justStarted.add(threadId);
    go({ thread: threadId });
  };
  const folders = [...agents, ...list.threads.value].map(({ cwd }) => cwd ?? "");
  return (
    <main class="page">
      <header class="bar bare">
        <ListButton />
      </header>
      <div class="dock new-thread">
        <h1>New thread</h1>
        <MessageBox
          text={unsent("new")}
          placeholder="What should the agent do?"
          focusFor={route.value}
          onSend={send}
        >
          <AgentPicker agents={agents} value={agent} onChange={setAgent} />
        </MessageBox>
        <label class="field">
          Folder
          <input
            list="folders"
            placeholder={ownFolder ?? "Where the server was started"}
            value={folder}
            onInput={(event) => setFolder(event.currentTarget.value)}
          />
        </label>
        <Suggestions id="folders" values={folders} />
      </div>
    </main>
  );
}
