/** What narrows the list and the search. */
import type { Thread } from "threadle";

/** Each is as it was typed. The dates are like `2026-03-01`, and both days count. */
export type Filters = Record<"from" | "to" | "project" | "tool" | "file", string>;

export const NO_FILTERS: Filters = { from: "", to: "", project: "", tool: "", file: "" };

export function isFiltered(filters: Filters): boolean {
  return Object.values(filters).some((text) => text.trim() !== "");
}

/** When a day begins here, or a later one, in Unix seconds. */
function startOf(day: string, later = 0): number | undefined {
  if (!day) return undefined;
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + later) / 1000;
}

function placeOf({ project, file }: Filters) {
  return { under: project.trim() || undefined, file: file.trim() || undefined };
}

export function listParams(filters: Filters) {
  const [since, tool] = [startOf(filters.from), filters.tool.trim()];
  return {
    ...placeOf(filters),
    updatedAfter: since && since - 1,
    updatedBefore: startOf(filters.to, 1),
    originators: tool ? [tool] : undefined,
  };
}

/** A search knows no tool: its hits are sifted by their threads. */
export function searchParams(filters: Filters) {
  return { ...placeOf(filters), since: startOf(filters.from), until: startOf(filters.to, 1) };
}

interface Props {
  filters: Filters;
  /** Where suggestions come from. */
  threads: Thread[];
  onChange: (filters: Filters) => void;
}

export function FilterFields({ filters, threads, onChange }: Props) {
  const field = (name: keyof Filters, label: string, more: object) => (
    <label class="field" data-filter={name}>
      {label}
      <input
        {...more}
        value={filters[name]}
        onInput={(event) => onChange({ ...filters, [name]: event.currentTarget.value })}
      />
    </label>
  );
  return (
    <fieldset class="filters" aria-label="Filters">
      {field("from", "From", { type: "date" })}
      {field("to", "To", { type: "date" })}
      {field("project", "Project", { list: "projects", placeholder: "A folder, and all below it" })}
      {field("tool", "Tool", { list: "tools", placeholder: "Any" })}
      {field("file", "Changed file", { placeholder: "src/main.rs" })}
      <Suggestions id="projects" values={threads.map((thread) => thread.cwd)} />
      <Suggestions id="tools" values={threads.map((thread) => thread.originator ?? "")} />
    </fieldset>
  );
}

export function Suggestions({ id, values }: { id: string; values: string[] }) {
  return (
    <datalist id={id}>
      {[...new Set(values)].filter(Boolean).map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}
