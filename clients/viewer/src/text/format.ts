const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function short(amount: number): string {
  return compact.format(amount).replace("K", "k");
}

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  return ms < 90_000 ? `${short(ms / 1000)} s` : `${Math.round(ms / 60_000)} min`;
}

export function ago(unixSeconds: number, nowMs: number): string {
  const minutes = Math.floor((nowMs / 1000 - unixSeconds) / 60);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  if (minutes < 7 * 24 * 60) return `${Math.floor(minutes / (24 * 60))}d`;
  const date = new Date(unixSeconds * 1000);
  const year = date.getFullYear() === new Date(nowMs).getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(undefined, { year, month: "short", day: "numeric" });
}

export function oneLine(text: string): string {
  return text.slice(0, 400).replace(/\s+/g, " ").trim();
}

export function baseName(path: string): string {
  return path.split(/[/\\]/).findLast((part) => part !== "") ?? "";
}
