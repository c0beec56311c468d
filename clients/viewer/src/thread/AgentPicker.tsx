import { useEffect, useState } from "preact/hooks";
import type { Agent, Client } from "threadle";
import { useRequest } from "../ui/useRequest";

/** No notification says that an agent has come or gone. */
const POLL_MS = 3000;

export function useAgents(client: Client): Agent[] {
  const [polls, setPolls] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setPolls((before) => before + 1), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    useRequest((signal) => client.call("agent/list", {}, { signal }), [polls]).value?.data ?? []
  );
}

interface Props {
  agents: Agent[];
  /** A name, or the empty text for whichever agent serves the folder. */
  value: string;
  onChange: (name: string) => void;
}

export function AgentPicker({ agents, value, onChange }: Props) {
  const names = new Set(agents.map((agent) => agent.name));
  if (names.size === 0 && !value) return null;
  return (
    <select
      class="agent"
      aria-label="Agent"
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      <option value="">Any agent</option>
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
      {value && !names.has(value) && <option value={value}>{value} (not running)</option>}
    </select>
  );
}
