import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** An element's width in rem, kept current. */
export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const box = element.current;
    if (!box) return;
    const measure = () =>
      setWidth(box.clientWidth / Number.parseFloat(getComputedStyle(document.documentElement).fontSize));
    const observer = new ResizeObserver(measure);
    observer.observe(box);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return width;
}

/** A switch that outlasts the page, where the browser allows storage. */
export function usePreference(name: string, initial: boolean): [boolean, (value: boolean) => void] {
  const key = `lockstep.${name}`;
  const [value, setValue] = useState(() => {
    try {
      return (localStorage.getItem(key) ?? String(initial)) === "true";
    } catch {
      return initial;
    }
  });
  const save = (next: boolean) => {
    setValue(next);
    try {
      localStorage.setItem(key, String(next));
    } catch {
      // Without storage the switch lasts as long as the page.
    }
  };
  return [value, save];
}

/** Text that, given a name, outlasts a reload of this tab, where the browser allows storage. */
export function useKeptText(name: string | undefined) {
  const key = `lockstep.typed:${name}`;
  const [text, setText] = useState(() => {
    try {
      return (name && sessionStorage.getItem(key)) || "";
    } catch {
      return "";
    }
  });
  useLayoutEffect(() => {
    try {
      if (name) sessionStorage.setItem(key, text);
    } catch {
      // Without storage the text lasts as long as the page.
    }
  }, [text]);
  return [text, setText] as const;
}
