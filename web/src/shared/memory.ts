/** What a reader chose, kept in the browser so that it outlasts a reload. A notebook's frame may keep nothing. */

export function recall<T>(key: string): T | null {
  try {
    return JSON.parse(localStorage.getItem(`somscape ${key}`) ?? "null");
  } catch {
    return null;
  }
}

/** Says whether the browser took it. */
export function remember(key: string, value: unknown): boolean {
  try {
    localStorage.setItem(`somscape ${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** A short key that differs between texts (FNV-1a). */
export function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
}
