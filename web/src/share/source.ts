import { siteURL } from "../ui/site";

/** The Markdown of one of this server's scenarios. */
export async function sourceOf(scenario: string): Promise<string> {
  const path = scenario.split("/").map(encodeURIComponent).join("/");
  const response = await fetch(siteURL(`source/${path}.md`)).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (!response.ok) throw new Error(`This server has no scenario “${scenario}”.`);
  return response.text();
}
