import { useEffect, useState } from "preact/hooks";

/** Whole seconds since a moment. A timer is never announced. */
export function Clock({ since }: { since: number }) {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 250);
    return () => clearInterval(timer);
  }, []);
  return (
    <span class="clock" role="timer">
      {Math.max(0, Math.floor((Date.now() - since) / 1000))} s
    </span>
  );
}
