/** The two places where a transcript names an address. Neither fetches anything by itself. */
import { Image } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";

export function Link({ url, children }: { url: string; children: ComponentChildren }) {
  if (!/^(https?:\/\/|mailto:)/i.test(url)) {
    return (
      <span class="dead-link" title={url.slice(0, 300)}>
        {children}
      </span>
    );
  }
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** Shows a bitmap that the transcript itself holds, and only names any other image. */
export function Picture({ url, label }: { url: string; label?: string }) {
  if (/^data:image\/(png|jpeg|gif|webp);base64,/i.test(url)) {
    return <Bitmap url={url} label={label || "Attachment"} />;
  }
  return (
    <span class="chip">
      <Icon of={Image} />
      <Link url={url}>{label || url.slice(0, 80) || "Image"}</Link>
    </span>
  );
}

function Bitmap({ url, label }: { url: string; label: string }) {
  const [enlarged, setEnlarged] = useState(false);
  return (
    <>
      <button
        type="button"
        class="picture"
        title="Show at full size"
        onClick={() => setEnlarged(true)}
      >
        <img src={url} alt={label} />
      </button>
      {enlarged && (
        <Dialog title={label} wide onClose={() => setEnlarged(false)}>
          <img src={url} alt={label} />
        </Dialog>
      )}
    </>
  );
}
