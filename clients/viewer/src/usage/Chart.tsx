import type { TokenUsage } from "threadle";
import { short } from "../text/format";

/** The three parts of a total, from the bottom of a bar. */
export const PARTS: [name: string, count: (usage: TokenUsage) => number][] = [
  ["Cached input", ({ cachedInputTokens = 0 }) => cachedInputTokens],
  [
    "Other input",
    ({ inputTokens = 0, cachedInputTokens = 0 }) => Math.max(inputTokens - cachedInputTokens, 0),
  ],
  ["Output", ({ outputTokens = 0 }) => outputTokens],
];

export const totalOf = (usage?: TokenUsage) => usage?.totalTokens ?? 0;

/** A bar for each of `days`, which are in order and leave none out. */
export function Chart({ days }: { days: { day: string; usage?: TokenUsage }[] }) {
  const most = Math.max(1, ...days.map(({ usage }) => totalOf(usage)));
  return (
    <figure class="chart" aria-label="Tokens by day">
      <span class="hint">{short(most)}</span>
      <ol>
        {days.map(({ day, usage }) => {
          const label = `${day}: ${totalOf(usage).toLocaleString("en")} tokens`;
          return (
            <li key={day} title={label} aria-label={label}>
              {usage &&
                PARTS.map(([name, count]) => (
                  <span key={name} style={{ height: `${(count(usage) / most) * 100}%` }} />
                ))}
            </li>
          );
        })}
      </ol>
      <figcaption class="hint">
        <time>{days[0]?.day}</time>
        <span class="legend">
          {PARTS.map(([name]) => (
            <span key={name}>{name}</span>
          ))}
        </span>
        <time>{days.at(-1)?.day}</time>
      </figcaption>
    </figure>
  );
}
