/** The two places where a transcript names an address. Neither fetches anything by itself. */
import { Image } from "lucide";
import type { ComponentChildren } from "preact";
import { RouteLink } from "../app/RouteLink";
import { Icon } from "../ui/Icon";

export function Link({ url, children }: { url: string; children: ComponentChildren }) {
  if (url.startsWith("#thread=")) {
    const { thread, item } = Object.fromEntries(new URLSearchParams(url.slice(1)));
    return (
      <RouteLink to={{ thread, item }} class="citation">
        {children}
      </RouteLink>
    );
  }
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
    return <img class="picture" src={url} alt={label || "Attachment"} />;
  }
  return (
    <span class="chip">
      <Icon of={Image} />
      <Link url={url}>{label || url.slice(0, 80) || "Image"}</Link>
    </span>
  );
}
