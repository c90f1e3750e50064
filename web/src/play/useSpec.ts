import { useLayoutEffect, useState } from "preact/hooks";
import type { ParsedSpec } from "../generated/httpd";
import type { DraftState } from "./draft";
import { isBlank } from "./frontMatter";
import { useAfterTyping } from "./reading";
import { kindOf, noSpec, type Spec, specInFiles } from "./spec";

/** Opens the dialog for what is pasted or dropped anywhere on the page, if it can be imported. `onShown` follows an import. */
export function useSpec({ draft, latest, change }: DraftState, onShown: () => void) {
  const [isOpen, setOpen] = useState(false);
  const [lastImport, setLastImport] = useState("");
  const edit = (fields: Partial<Spec>) => change({ spec: { ...noSpec, ...latest.current.spec, ...fields } });
  const open = (fields?: Partial<Spec>) => {
    if (fields) edit(fields);
    setOpen(true);
  };

  useLayoutEffect(() => {
    const hasDialog = () => document.querySelector("dialog[open]") !== null;
    // Text lands where it was put, so that a paste never waits for the server. It is taken back if it is for the dialog.
    const takeText = async (text = "") => {
      if (hasDialog() || !text.trim().includes("\n")) return;
      const { markdown, typed } = latest.current;
      const asked = kindOf(text);
      await new Promise((resolve) => setTimeout(resolve));
      const landed = latest.current;
      const kind = await asked;
      if (!kind || hasDialog()) return;
      if (landed.markdown === latest.current.markdown && landed.typed === latest.current.typed)
        change({ markdown, typed });
      open({ ...noSpec, text, kind });
    };
    const takeFiles = async (files: File[], isForEditor: boolean) => {
      const { markdown, typed } = latest.current;
      const dropped = await specInFiles(files);
      if (isForEditor && !dropped.kind && !document.querySelector("dialog[open] .spec")) return;
      change({ markdown, typed });
      open(dropped);
    };
    const onDrop = (event: DragEvent) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      if (files.length === 0) return void takeText(event.dataTransfer?.getData("text/plain"));
      // An editor takes in SQL or Markdown that is dropped on it, like a paste.
      const isForEditor = files.every(({ name }) => /\.(sql|mdx?)$/i.test(name));
      if (!isForEditor) event.stopPropagation();
      if (!isForEditor || !event.composedPath().some((part) => (part as HTMLElement).isContentEditable))
        event.preventDefault();
      void takeFiles(files, isForEditor);
    };
    // Without this the browser would leave the page for the file.
    const onDragOver = (event: DragEvent) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    };
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    addEventListener("paste", (event) => void takeText(event.clipboardData?.getData("text/plain")), options);
    addEventListener("drop", onDrop, options);
    addEventListener("dragover", onDragOver, options);
    return () => listening.abort();
  }, []);

  const [inEditor, setInEditor] = useState<ParsedSpec>({});
  const ask = async (): Promise<ParsedSpec> =>
    draft.markdown.includes("```") ? {} : { kind: await kindOf(draft.markdown) };
  useAfterTyping(ask, setInEditor, [draft.markdown]);

  const isShown = lastImport !== "" && draft.markdown === lastImport;
  const kind = isShown ? undefined : inEditor.kind;
  const [first, again] =
    draft.spec?.kind === "spec"
      ? ["Open a spec", "Another permutation"]
      : ["Open a spec, log or transcript", "Import it again"];
  return {
    spec: draft.spec ?? noSpec,
    edit,
    isOpen,
    isOffered: isBlank(draft.markdown) || kind !== undefined || draft.spec !== undefined,
    label: kind ? `Open it as a ${kind}` : isShown ? again : first,
    /** Whether the editor holds text that an import would take away. */
    replacesWork: !isBlank(draft.markdown) && !isShown && draft.markdown !== draft.spec?.text,
    open: () => open(kind && { ...noSpec, text: draft.markdown, kind }),
    close: () => setOpen(false),
    show(markdown: string) {
      setLastImport(markdown);
      change({ markdown, part: 1 });
      onShown();
    },
  };
}

export type SpecState = ReturnType<typeof useSpec>;
