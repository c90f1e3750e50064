import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { pictureLabel, type Subject } from "../share/openPicture";
import { Button } from "../ui/Button";
import { copyText } from "../ui/clipboard";
import { Dialog } from "../ui/Dialog";
import { drawingOf, titleOf } from "./drawing";
import { copyPNG, pngOf } from "./png";

export function PictureDialog({ subject, onClose }: { subject: Subject; onClose(): void }) {
  const [drawn, setDrawn] = useState<{ url: string; mermaid: string }>();
  const [status, setStatus] = useState("Drawing…");
  const image = useRef<HTMLImageElement>(null);
  const urls = useRef<string[]>([]).current;
  const name = fileNameOf(titleOf(subject));

  const urlOf = (blob: Blob) => {
    const url = URL.createObjectURL(blob);
    urls.push(url);
    return url;
  };
  useLayoutEffect(() => {
    drawingOf(subject).then(
      ({ svg, mermaid }) => {
        setDrawn({ url: urlOf(new Blob([svg], { type: "image/svg+xml" })), mermaid });
        setStatus("A PNG suits a chat, Mermaid a pull request, and an SVG your docs.");
      },
      (error: Error) => setStatus(error.message),
    );
    return () => {
      for (const url of urls) URL.revokeObjectURL(url);
    };
  }, []);

  const copyImage = async () => {
    if (!image.current) return;
    const png = pngOf(image.current);
    try {
      const [isCopied, blob] = await Promise.all([copyPNG(png), png]);
      if (!isCopied) download(urlOf(blob), `${name}.png`);
      setStatus(isCopied ? "Copied the PNG." : "This page may not copy an image, so the PNG was downloaded.");
    } catch (error) {
      setStatus((error as Error).message);
    }
  };
  const copyMermaid = async (mermaid: string) => {
    const isCopied = await copyText(`\`\`\`mermaid\n${mermaid}\`\`\`\n`);
    if (!isCopied) download(urlOf(new Blob([mermaid])), `${name}.mmd`);
    setStatus(
      isCopied ? "Copied a Mermaid block for Markdown." : "This page may not copy, so the Mermaid was downloaded.",
    );
  };

  return (
    <Dialog title={pictureLabel} onClose={onClose}>
      <div class="share">
        <p role="status">{status}</p>
        {subject.warning && (
          <p class="fault" role="alert">
            {subject.warning}
          </p>
        )}
        {drawn && (
          <>
            <div class="cluster">
              <Button class="button primary" onClick={copyImage}>
                Copy as PNG
              </Button>
              <Button onClick={() => copyMermaid(drawn.mermaid)}>Copy Mermaid</Button>
              <Button onClick={() => download(drawn.url, `${name}.svg`)}>Download SVG</Button>
            </div>
            <img ref={image} src={drawn.url} alt={`The run of ${titleOf(subject)}, in lanes`} />
          </>
        )}
      </div>
    </Dialog>
  );
}

function fileNameOf(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["run"];
  return words.join("-").slice(0, 60);
}

function download(href: string, download: string): void {
  Object.assign(document.createElement("a"), { href, download }).click();
}
