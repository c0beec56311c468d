import { signal } from "@preact/signals";
import { ago } from "../text/format";

const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 30_000);

export function Ago({ unixSeconds }: { unixSeconds: number }) {
  return (
    <time title={new Date(unixSeconds * 1000).toLocaleString()}>{ago(unixSeconds, now.value)}</time>
  );
}
