// Which scenarios this browser has finished. The key's version names the format: a JSON array of ids.

const key = "lockstep.progress.v1";

export function finished(): Set<string> {
  try {
    const ids: unknown = JSON.parse(localStorage.getItem(key) ?? "[]");
    return new Set(Array.isArray(ids) ? ids : []);
  } catch {
    return new Set();
  }
}

export function markFinished(id: string): void {
  try {
    localStorage.setItem(key, JSON.stringify([...finished().add(id)]));
  } catch {
    // Storage is off or full; the lesson itself does not need it.
  }
}

export function clearProgress(): void {
  try {
    localStorage.removeItem(key);
  } catch {
    // Storage is off, so there is nothing to clear.
  }
}
