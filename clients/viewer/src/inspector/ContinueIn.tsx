import { copy } from "../ui/actions";

const TOOLS = {
  "claude-code": "Claude Code",
  codex: "Codex",
  pi: "Pi",
  "gemini-cli": "Gemini CLI",
  opencode: "OpenCode",
};

/** Copies the command that carries the thread on in a coding agent. */
export function ContinueIn({ threadId }: { threadId: string }) {
  const choose = ({ currentTarget: menu }: Event & { currentTarget: HTMLSelectElement }) => {
    void copy(
      `threadle resume ${threadId} --in ${menu.value}`,
      "Command copied. Run it in a terminal.",
    );
    menu.value = "";
  };
  return (
    <select class="button" aria-label="Continue in" onChange={choose}>
      <option value="" hidden>
        Continue in…
      </option>
      {Object.entries(TOOLS).map(([name, title]) => (
        <option key={name} value={name}>
          {title}
        </option>
      ))}
    </select>
  );
}
