/** Keyword search, in the index or in the texts that the page holds. */

import { type DocumentReport, type Entry, type Lists, strings } from "./report";
import { normalized, phraseFinder, phraseOf, type Span, tokens, withoutAccents } from "./words";

const SUGGESTIONS = 5;
const LONGEST_ENDING = 3;

export interface Found {
  /** The words that the query stands for, and its terms that stand for none. */
  words: Set<string>;
  unknown: string[];
  /** What was sought, as it can be told to the reader. */
  sought: string;
  /** Words that are like its last term, the commonest first. */
  completions: string[];
  /** The listed documents that match, with how often they do. */
  uses: Map<number, number>;
  /** How many documents of each unit match, and whether that is only a bound. */
  hits: number[];
  bound: "at most" | "at least" | null;
  spans: (text: string) => Iterable<Span>;
}

function tally({ starts, steps, values }: Lists, words: number[]): Map<number, number> {
  const sums = new Map<number, number>();
  for (const word of words) {
    for (let i = starts[word], member = 0; i < starts[word + 1]; i++) {
      member += steps[i];
      sums.set(member, (sums.get(member) ?? 0) + values[i]);
    }
  }
  return sums;
}

/** The members that hold every term, with their values combined. */
function inAll(
  lists: Lists,
  terms: number[][],
  combine: (a: number, b: number) => number,
): Map<number, number> {
  const [first, ...rest] = terms.map((words) => tally(lists, words));
  for (const other of rest) {
    for (const [member, value] of first) {
      const theirs = other.get(member);
      if (theirs) first.set(member, combine(value, theirs));
      else first.delete(member);
    }
  }
  return first;
}

export class Finder {
  readonly words: string[];
  private table?: { forms: Map<string, number>; accented: [plain: string, word: number][] };

  constructor(
    private report: DocumentReport,
    private entries: Entry[],
  ) {
    this.words = strings(report.index.words);
  }

  /** Each form's word, and the forms with accents as they are typed without. Made at the first search. */
  private get spellings() {
    if (this.table) return this.table;
    const given = this.report.index.forms;
    const forms = new Map(
      (given ? strings(given.forms) : this.words).map((form, i) => [form, given ? given.words[i] : i]),
    );
    const functionWords = new Set(given?.function_words);
    const accented = [...forms]
      .filter(([form, word]) => /[^ -~]/.test(form) && !functionWords.has(word))
      .map(([form, word]): [string, number] => [withoutAccents(form), word]);
    this.table = { forms, accented };
    return this.table;
  }

  find(query: string): Found | null {
    const { forms } = this.spellings;
    const phrase = phraseOf(query);
    if (phrase) return this.findPhrase(phrase);
    const terms = [...tokens(query, forms)].map(([start, end]) => {
      const typed = query.slice(start, end);
      return { typed, ...this.standsFor(normalized(typed), query[end] === "*") };
    });
    if (!terms.length) return null;
    if (terms.some(({ typed, words }) => typed.includes("&") && !words.length))
      return this.findPhrase(query.trim());
    const numbers = terms.map(({ words }) => words);
    const all = new Set(numbers.flat());
    const uses = inAll(this.report.index.documents, numbers, (a, b) => a + b);
    return {
      words: new Set([...all].map((word) => this.words[word])),
      unknown: terms.filter(({ words }) => !words.length).map(({ typed }) => normalized(typed)),
      sought: terms.map(({ typed, beginning }) => `“${typed}${beginning ? "…" : ""}”`).join(" and "),
      completions: this.like(normalized(terms[terms.length - 1].typed)),
      uses,
      hits: this.report.index.units ? this.unitHits(this.report.index.units, numbers) : this.listedHits(uses),
      bound: this.report.index.units && all.size > 1 ? "at most" : null,
      *spans(text) {
        for (const span of tokens(text, forms))
          if (all.has(forms.get(normalized(text.slice(...span))) ?? -1)) yield span;
      },
    };
  }

  private findPhrase(phrase: string): Found {
    const spans = phraseFinder(phrase);
    const counts = this.entries.map(({ text }, at): [number, number] => [at, [...spans(text)].length]);
    const uses = new Map(counts.filter(([, count]) => count));
    const whole = !this.report.index.units && !this.entries.some(({ cut }) => cut);
    return {
      words: new Set(),
      unknown: [],
      sought: `the phrase “${phrase}”`,
      completions: [],
      uses,
      hits: this.listedHits(uses),
      bound: whole ? null : "at least",
      spans,
    };
  }

  /** A term is its word in every form; with a star, or if there is no such word, all that begin with it. */
  private standsFor(term: string, star: boolean): { words: number[]; beginning: boolean } {
    const whole = star ? [] : this.spelled((form) => form === term);
    if (whole.length) return { words: whole, beginning: false };
    const longer = this.spelled((form) => form.startsWith(term));
    return { words: longer, beginning: longer.length > 0 };
  }

  private spelled(fits: (form: string) => boolean): number[] {
    const found = new Set<number>();
    for (const table of [this.spellings.forms, this.spellings.accented])
      for (const [form, word] of table) if (fits(form)) found.add(word);
    return [...found];
  }

  /** Longer words; for a form that no document holds, words that differ from it only in their ending. */
  private like(term: string): string[] {
    const { starts } = this.report.index.documents;
    const held = (word: number) => starts[word + 1] - starts[word];
    let words: number[] = [];
    for (let cut = 0; !words.length && cut <= LONGEST_ENDING && (!cut || term.length - cut > 3); cut++)
      words = this.spelled((form) => form.startsWith(term.slice(0, term.length - cut)));
    return words
      .filter((word) => word !== this.spellings.forms.get(term))
      .sort((a, b) => held(b) - held(a))
      .slice(0, SUGGESTIONS)
      .map((word) => this.words[word]);
  }

  private unitHits(units: Lists, terms: number[][]): number[] {
    const held = inAll(units, terms, Math.min);
    return Array.from(this.report.hits, (size, unit) => Math.min(held.get(unit) ?? 0, size));
  }

  private listedHits(uses: Map<number, number>): number[] {
    const hits = Array.from(this.report.hits, () => 0);
    for (const at of uses.keys()) if (this.entries[at].unit >= 0) hits[this.entries[at].unit]++;
    return hits;
  }
}
