// Which scenarios this browser has finished. The key's version names the format: a JSON array of ids.

const key = "lockstep.progress.v1";

export function finished(): Set<string> {
  try {
    return new Set(JSON.parse(localStorage.getItem(key) ?? "[]"));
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
