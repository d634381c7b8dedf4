import { h } from "./dom";

export function download(name: string, content: Blob | string, type = "text/plain"): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As in `somscape.tables.writing`, so that a download has the cells of rows.csv. */
const FORMULA = /^[=+\-@\t\r]/;
const SIGNED_NUMBER =
  /^[-+]\p{Sc}?(?:[0-9]+(?:[.,' \u00a0\u202f][0-9]+)*[.,]?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?\s?[%\p{Sc}]? *$/u;
/** Without it, Excel reads UTF-8 in the computer's own code page. */
const BYTE_ORDER_MARK = "\ufeff";

function csvCell(value: string | number | null): string {
  const text = String(value ?? "");
  const safe = FORMULA.test(text) && !SIGNED_NUMBER.test(text) ? `'${text}` : text;
  return /[",\n\r]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** Saves lines of cells as CSV. Text that a spreadsheet would run as a formula gains an apostrophe. */
export function downloadCsv(name: string, lines: (string | number | null)[][]): void {
  const text = lines.map((line) => `${line.map(csvCell).join(",")}\n`).join("");
  download(name, /\P{ASCII}/u.test(text) ? BYTE_ORDER_MARK + text : text, "text/csv");
}

async function rasterize(markup: string): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(new Blob([markup], { type: "image/svg+xml" }));
  await image.decode();
  const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

/** Saves a drawing that needs no style sheet, as it is or as pixels at twice its size. */
export async function downloadPicture(
  name: string,
  picture: SVGSVGElement,
  type: "svg" | "png",
): Promise<void> {
  const markup = new XMLSerializer().serializeToString(picture).replace(/[^\P{Cc}\t\n]/gu, " ");
  if (type === "svg") download(`${name}.svg`, markup, "image/svg+xml");
  else download(`${name}.png`, await rasterize(markup), "image/png");
}
