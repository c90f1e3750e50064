import { execFile } from "node:child_process";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";

export const top = join(import.meta.dirname, "../..");

/** Gives what `lockstep render` prints. The file's path is from the top of the repository. */
export function render(file: string, format: "svg" | "mermaid", status = 0): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(
      process.env.LOCKSTEP_BIN ?? "",
      ["render", join(top, file), "--format", format],
      (error, out, complaint) =>
        (error?.code ?? 0) === status ? resolve(out) : reject(new Error(`status ${error?.code ?? 0}: ${complaint}`)),
    );
  });
}

export function dataURL(type: string, data: string | Buffer): string {
  return `data:${type};base64,${Buffer.from(data).toString("base64")}`;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Opens an SVG as a document, and measures it with this browser's fonts. */
export async function measure(page: Page, svg: string) {
  await page.goto(dataURL("image/svg+xml", svg));
  await expect(page.locator("parsererror")).toHaveCount(0);
  return page.evaluate(() => {
    const root = document.documentElement;
    const boxOf = (element: Element): Box => element.getBoundingClientRect().toJSON();
    const texts = [...root.querySelectorAll("text")];
    const sticksOut = (text: Element) => {
      const [inner, outer] = [text, text.closest(".card")?.querySelector("rect") ?? root].map((one) =>
        one.getBoundingClientRect(),
      );
      return (
        !inner ||
        !outer ||
        inner.left < outer.left ||
        inner.right > outer.right ||
        inner.top < outer.top ||
        inner.bottom > outer.bottom
      );
    };
    return {
      title: root.querySelector("title")?.textContent,
      description: root.querySelector("desc")?.textContent,
      elements: [...new Set([...root.querySelectorAll("*")].map(({ localName }) => localName))].sort(),
      lines: texts.map(({ textContent }) => textContent),
      boxes: texts.filter((text) => text.closest(".card") && text.textContent.length > 5).map(boxOf),
      outside: texts.filter(sticksOut).map(({ textContent }) => textContent),
    };
  });
}

/** Reads a PNG: how bright its background is, from 0 to 1, and the least contrast between the pixels of any one box. */
export function inspect(page: Page, png: Buffer, boxes: Box[]) {
  return page.evaluate(
    async ({ url, boxes }) => {
      const image = Object.assign(new Image(), { src: url });
      await image.decode();
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      if (!context) throw new Error("no canvas");
      context.drawImage(image, 0, 0);
      const linear = (channel = 0) => (channel / 255) ** 2.2;
      const luminances = ({ x, y, width, height }: Box) => {
        const { data } = context.getImageData(x, y, width, height);
        return Array.from(
          { length: data.length / 4 },
          (_, i) => 0.2126 * linear(data[4 * i]) + 0.7152 * linear(data[4 * i + 1]) + 0.0722 * linear(data[4 * i + 2]),
        );
      };
      const contrasts = boxes.map(luminances).map((all) => (Math.max(...all) + 0.05) / (Math.min(...all) + 0.05));
      const [background = Number.NaN] = luminances({ x: 12, y: 12, width: 1, height: 1 });
      return { background, contrast: Math.min(...contrasts) };
    },
    { url: dataURL("image/png", png), boxes },
  );
}

/** Has the real Mermaid parse and draw a diagram, and gives its lines of text. */
export async function drawMermaid(page: Page, diagram: string): Promise<string[]> {
  await page.goto("about:blank");
  await page.addScriptTag({ path: join(top, "web/node_modules/mermaid/dist/mermaid.min.js") });
  return page.evaluate(async (diagram) => {
    const { mermaid } = window as unknown as {
      mermaid: { render(id: string, text: string): Promise<{ svg: string }> };
    };
    document.body.innerHTML = (await mermaid.render("diagram", diagram)).svg;
    return [...document.querySelectorAll("text:not(:has(tspan)), tspan")].map(({ textContent }) => textContent.trim());
  }, diagram);
}
