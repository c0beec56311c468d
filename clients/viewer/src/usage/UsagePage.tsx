import { useState } from "preact/hooks";
import type { Client, UsageGroup, UsageRow } from "threadle";
import { RouteLink } from "../app/RouteLink";
import { ListButton } from "../sidebar/Sidebar";
import { read } from "../sidebar/search";
import { titleOf } from "../sidebar/ThreadRow";
import { short } from "../text/format";
import { Pending, useRequest } from "../ui/useRequest";
import { Chart, PARTS, totalOf } from "./Chart";

const PERIODS = { "7 days": 7, "30 days": 30, "12 months": 365, "All time": undefined };
const GROUPS = { Model: "model", Folder: "cwd", Thread: "thread", Owner: "owner" } as const;
const MAX_ROWS = 50;
/** More bars than this would each be under a pixel wide. */
const MAX_DAYS = 730;

/** Local midnight, so many days ago. */
function daysAgo(days: number): Date {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() - days);
}

/** The period's days, each with its usage. All time begins with the first day that has any. */
function everyDay(rows: UsageRow[], period = MAX_DAYS, fromFirst = false) {
  const used = new Map(rows.map(({ key, usage }) => [key.day, usage]));
  // Swedish writes a date as the server does.
  const days = Array.from({ length: period }, (_, at) =>
    daysAgo(period - 1 - at).toLocaleDateString("sv"),
  );
  const first = fromFirst ? days.findIndex((day) => used.has(day)) : 0;
  return days.slice(Math.max(first, 0)).map((day) => ({ day, usage: used.get(day) }));
}

async function report(
  client: Client,
  period: number | undefined,
  group: UsageGroup,
  signal: AbortSignal,
) {
  const since = period && daysAgo(period - 1).getTime() / 1000;
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const by = async (one: UsageGroup) =>
    (await client.call("usage/read", { since, timeZone, groupBy: [one] }, { signal })).data;
  const [days, groups] = await Promise.all([by("day"), by(group)]);
  const largest = groups.toSorted((a, b) => totalOf(b.usage) - totalOf(a.usage)).slice(0, MAX_ROWS);
  const named = async ({ key, usage }: UsageRow) => {
    const thread = key.thread ? await read(client, key.thread) : undefined;
    return { name: thread ? titleOf(thread) : (key[group] ?? "None"), threadId: thread?.id, usage };
  };
  return {
    total: days.reduce((sum, { usage }) => sum + totalOf(usage), 0),
    days: everyDay(days, period, period === undefined),
    rows: await Promise.all(largest.map(named)),
    more: groups.length - largest.length,
  };
}

export function UsagePage({ client }: { client: Client }) {
  const [period, setPeriod] = useState<keyof typeof PERIODS>("30 days");
  const [group, setGroup] = useState<keyof typeof GROUPS>("Model");
  const { value, error } = useRequest(
    (signal) => report(client, PERIODS[period], GROUPS[group], signal),
    [period, group],
  );
  const groups = Object.keys(GROUPS).filter(
    (name) => name !== "Owner" || !client.server.token?.owner,
  );
  return (
    <main class="page">
      <header class="bar">
        <ListButton />
        <h1 class="grow">Usage</h1>
        <Choice label="Period" names={Object.keys(PERIODS)} value={period} onChange={setPeriod} />
        <Choice label="By" names={groups} value={group} onChange={setGroup} />
      </header>
      <div class="scroller">
        <div class="column stack usage">
          {!value && <Pending error={error} />}
          {value?.total === 0 && (
            <p class="hint nothing">No model call was recorded in this period.</p>
          )}
          {value && value.total > 0 && (
            <>
              <p>
                <strong>{short(value.total)}</strong> tokens
              </p>
              <Chart days={value.days} />
              <div class="table">
                <table>
                  <thead>
                    <tr>
                      {[group, ...PARTS.map(([name]) => name), "Total"].map((name) => (
                        <th key={name}>{name}</th>
                      ))}
                    </tr>
                  </thead>
                  <tbody>
                    {value.rows.map(({ name, threadId, usage }) => (
                      <tr key={threadId ?? name}>
                        <td>
                          {threadId ? (
                            <RouteLink to={{ thread: threadId }} class="link">
                              {name}
                            </RouteLink>
                          ) : (
                            name
                          )}
                        </td>
                        {[...PARTS.map(([, count]) => count(usage)), totalOf(usage)].map(
                          (tokens) => (
                            <td>{tokens.toLocaleString("en")}</td>
                          ),
                        )}
                      </tr>
                    ))}
                  </tbody>
                </table>
              </div>
              {value.more > 0 && <p class="hint">And {value.more} smaller ones.</p>}
            </>
          )}
        </div>
      </div>
    </main>
  );
}

interface ChoiceProps<Name> {
  label: string;
  names: string[];
  value: Name;
  onChange: (name: Name) => void;
}

function Choice<Name extends string>({ label, names, value, onChange }: ChoiceProps<Name>) {
  return (
    <select
      class="button"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as Name)}
    >
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
