import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { dataURL, drawMermaid, inspect, measure, render } from "./pictures";

const signs = [
  `'</text><script>x()</script>'`,
  `'it''s "so"; #59; \`a\` ]]>'`,
  `"a<b"`,
  `"&amp;"`,
  "$$x$$",
  "'%%{init: {}}%%'",
  "```",
  "'style a:#f00;'",
  "'<br/>'",
  "a->>b",
  "ﬂ°°60¶ß",
  "<i>\\u0001</i>",
  `<b>Tom & "Jerry"</b>; #1`,
];

const subjects: Record<string, { file: string; status?: number; words: string[] }> = {
  "the tour": { file: "scenarios/advisory/tour.md", words: ["Waiting for lock 42", "held by A", "Still holds lock 9"] },
  "a deadlock": { file: "scenarios/locks/deadlock.md", words: ["ERROR 40P01", "B is the victim."] },
  "four sessions": { file: "scenarios/on-call/who-blocks-whom.md", words: ["Restock job", "{<B>}", "Resumed"] },
  "a counterexample": {
    file: "examples/double-booking.md",
    status: 1,
    words: ["Seat 7 is booked twice.", "A looked at booking before B's insert was committed", "Paused", "Ben"],
  },
  "eight sessions with wide text": {
    file: "web/tests/picture-docs/crowd.md",
    words: ["492 more rows", "支払いの担当者"],
  },
  "SQL full of signs": { file: "web/tests/picture-docs/signs.md", words: signs },
};

/** Leaves a picture among the test's results, to be looked at. */
function keep(name: string, png: Buffer): Buffer {
  writeFileSync(test.info().outputPath(`${name}.png`), png);
  return png;
}

for (const [name, { file, status, words }] of Object.entries(subjects)) {
  test(`the picture of ${name} can be read in each viewer`, async ({ page }) => {
    const [svg, diagram] = await Promise.all([render(file, "svg", status), render(file, "mermaid", status)]);

    const { title, description, elements, lines, boxes, outside } = await measure(page, svg);
    expect(elements).toEqual(["desc", "g", "path", "rect", "style", "text", "title", "tspan"]);
    expect(title).toMatch(/\w/);
    expect(description).toMatch(/^A timeline of \d sessions.*\nStep 1, A: /s);
    expect(outside).toEqual([]);
    for (const word of words) expect(lines.join(" ")).toContain(word);

    // The page has the other theme than the reader's system.
    for (const [colorScheme, ground] of [
      ["light", "black"],
      ["dark", "white"],
    ] as const) {
      await page.goto("about:blank");
      await page.emulateMedia({ colorScheme });
      await page.setContent(`<body style="background: ${ground}"><img src="${dataURL("image/svg+xml", svg)}">`);
      const seen = await inspect(page, keep(colorScheme, await page.locator("img").screenshot()), boxes);
      expect(seen.background).toBeCloseTo(colorScheme === "light" ? 1 : 0, 1);
      expect(seen.contrast).toBeGreaterThan(3);
    }

    const converted = await inspect(page, keep("rsvg", execFileSync("rsvg-convert", { input: svg })), boxes);
    expect(converted.background).toBeCloseTo(1, 1);
    expect(converted.contrast).toBeGreaterThan(3);

    await page.emulateMedia({ colorScheme: "light" });
    const drawn = await drawMermaid(page, diagram);
    keep("mermaid", await page.locator("svg").screenshot());
    for (const word of words) expect(drawn.join(" ")).toContain(word);
    await expect(page.locator("svg :is(script, a, b, i, foreignObject)")).toHaveCount(0);
    expect(diagram).not.toMatch(/`|~~~/);
  });
}
