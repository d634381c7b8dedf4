/** Reading what `somscape.explorer.packing` wrote. */

const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** A NumPy array, flattened in C order, or a plain list. */
export type Numbers = ArrayLike<number> & Iterable<number>;

async function inflate(type: keyof typeof ARRAYS, base64: string): Promise<Numbers> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new ARRAYS[type](await new Response(stream).arrayBuffer());
}

/** Parses JSON, turning each packed array into a typed array. */
export async function unpack<T>(json: string): Promise<T> {
  const root = { value: JSON.parse(json) };
  const pending: Promise<unknown>[] = [];
  const visit = (parent: Record<string, unknown>) => {
    for (const [key, value] of Object.entries(parent)) {
      if (typeof value !== "object" || value === null) continue;
      if ("$array" in value && Array.isArray(value.$array)) {
        const [type, data] = value.$array;
        pending.push(inflate(type, data).then((array) => Object.assign(parent, { [key]: array })));
      } else if (!Array.isArray(value) || typeof value[0] !== "string") {
        visit(value as Record<string, unknown>);
      }
    }
  };
  visit(root);
  await Promise.all(pending);
  return root.value;
}

/** Hands the page's payload and its root element to `mount`, and then marks the page as ready. */
export async function start<T>(mount: (root: HTMLElement, payload: T) => void): Promise<void> {
  const payload = await unpack<T>(document.getElementById("payload")?.textContent ?? "null");
  mount(document.getElementById("app") as HTMLElement, payload);
  document.body.dataset.ready = "true";
}
