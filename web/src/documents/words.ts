/** Words, cut and spelled as in `somscape.text.words`. */

/** Where a match starts and ends in a text. */
export type Span = [start: number, end: number];

const LETTER = String.raw`(?:[\p{L}\p{M}\p{N}]|\u00ad|\u200c|\u200d)`;
const TOKEN = new RegExp(String.raw`[A-Za-z]{1,2}&[A-Za-z]{1,2}\b|${LETTER}{2,}|\p{sc=Han}`, "gu");
const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const STROKED: Record<string, string> = { ł: "l", ø: "o", đ: "d", ı: "i", ß: "ss", œ: "oe", æ: "ae" };
const LONGEST_UNSPACED = 16;

export const normalized = (token: string): string =>
  token
    .replace(/\u00ad|\u200c|\u200d/g, "")
    .normalize("NFKC")
    .toLowerCase();

export const withoutAccents = (word: string): string =>
  word
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .replace(/[łøđıßœæ]/g, (letter) => STROKED[letter]);

/** The words of a text. Writing with no spaces is cut into the longest forms that are `known`. */
export function* tokens(text: string, known: { has(form: string): boolean }): Generator<Span> {
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const stop = index + token.length;
    if (!UNSPACED.test(token)) {
      yield [index, stop];
      continue;
    }
    for (let start = index, end = index; start < stop; start = end) {
      end = Math.min(stop, start + LONGEST_UNSPACED);
      while (end > start + 1 && !known.has(normalized(text.slice(start, end)))) end--;
      yield [start, end];
    }
  }
}

/** The phrase of a query that is in quotes, or that words cannot stand for, such as Radio 1 or C++. */
export function phraseOf(query: string): string | null {
  const quoted = /^["“„«](.+?)["”“»]?$/.exec(query.trim())?.[1].trim();
  return quoted || (/[\p{L}\p{N}&+#]/u.test(query.replace(TOKEN, " ")) ? query.trim() : null);
}

/** Finds a phrase in any case and with any spacing, but not inside a longer word. */
export function phraseFinder(phrase: string): (text: string) => Generator<Span> {
  const pattern = new RegExp(phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "giu");
  const joins = (pair: string) => /^[\p{L}\p{M}\p{N}]{2}$/u.test(pair) && !UNSPACED.test(pair);
  return function* (text) {
    for (const { 0: match, index } of text.matchAll(pattern)) {
      const span: Span = [index, index + match.length];
      if (!span.some((at) => at > 0 && joins(text.slice(at - 1, at + 1)))) yield span;
    }
  };
}
