import type { Result } from "threadle";
import { short } from "../text/format";

export type ContextSize = Pick<Result<"thread/context">, "tokens" | "contextWindow">;

/** The context's size, against the model's window where that is known. */
export function Meter({ size, brief }: { size?: ContextSize; brief?: boolean }) {
  const window = size?.contextWindow;
  const share = size && window ? size.tokens / window : null;
  return (
    <div class={brief ? "meter brief" : "meter"}>
      <p>
        <strong>{size ? short(size.tokens) : "…"}</strong>
        <span class="hint grow">{window && !brief ? `of ${short(window)} tokens` : "tokens"}</span>
        {!brief && size && (
          <span class="hint">
            {share === null ? "No window set" : `${Math.round(share * 100)}%`}
          </span>
        )}
      </p>
      {share !== null && <Gauge share={share} />}
    </div>
  );
}

export function Gauge({ share, calm }: { share: number; calm?: boolean }) {
  const level = share > 1 ? "over" : share > 0.75 ? "high" : "";
  return (
    <div class={`gauge ${calm ? "" : level}`} aria-hidden="true">
      <span style={{ width: `${Math.min(share, 1) * 100}%` }} />
    </div>
  );
}
