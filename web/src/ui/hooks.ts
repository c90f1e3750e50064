import type { RefObject } from "preact";
import { type Dispatch, type StateUpdater, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { loadText, saveText } from "./storage";
import { Store, useStore } from "./store";

type Box = RefObject<HTMLElement | null>;

/** Calls `onResize` once the boxes are laid out, whenever one changes size, and again when `inputs` change. */
export function useResize(boxes: Box[], onResize: () => void, inputs: unknown[] = []): void {
  useLayoutEffect(() => {
    const observer = new ResizeObserver(onResize);
    for (const { current } of boxes) if (current) observer.observe(current);
    return () => observer.disconnect();
  }, inputs);
}

/** An element's width in pixels, kept current. */
export function useWidth(box: Box): number {
  const [width, setWidth] = useState(0);
  const measure = () => setWidth(box.current?.clientWidth ?? 0);
  useLayoutEffect(measure, []);
  // A new layout in the same frame would resize the box again, which the browser reports as an error.
  useResize([box], () => requestAnimationFrame(measure));
  return width;
}

/** The time, with a fresh render at this interval. */
export function useNow(intervalMs = 1000): number {
  const [, rerender] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => rerender(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

const defaults = { raw: false, shortcuts: true, "projector-dark": false, "orders-in-full": false };
const preferences = new Store<Partial<typeof defaults>>({});

/** A switch that the whole page shares. It outlasts the page, where the browser allows storage. */
export function usePreference(name: keyof typeof defaults): [boolean, (value: boolean) => void] {
  const key = `lockstep.${name}`;
  const [stored] = useState(() => (loadText("localStorage", key) ?? String(defaults[name])) === "true");
  const change = (value: boolean) => {
    preferences.set({ [name]: value });
    saveText("localStorage", key, String(value));
  };
  return [useStore(preferences)[name] ?? stored, change];
}

export type TextState = readonly [string, Dispatch<StateUpdater<string>>];

/** Text that outlasts a reload of this tab, where the browser allows storage. */
export function useKeptText(name: string): TextState {
  const key = `lockstep.typed:${name}`;
  const [text, setText] = useState(() => loadText("sessionStorage", key) ?? "");
  useLayoutEffect(() => void saveText("sessionStorage", key, text || undefined), [text]);
  return [text, setText];
}

/** For callbacks that outlive the render that made them. */
export function useLatest<Value>(value: Value): { current: Value } {
  const ref = useRef(value);
  ref.current = value;
  return ref;
}

/**
 * While `isOn`, calls `action` once after a delay, which starts again when `inputs` change.
 * A plain effect would clear its timer a frame after the render that turned it off, and could fire in between.
 */
export function useDelay(isOn: boolean, delayMs: number, action: () => void, inputs: unknown[]): void {
  const latest = useLatest(action);
  useLayoutEffect(() => {
    if (!isOn) return;
    const timer = setTimeout(() => latest.current(), delayMs);
    return () => clearTimeout(timer);
  }, [isOn, ...inputs]);
}
