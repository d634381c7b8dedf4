/** Keyword search. Words are cut and spelled as in `somscape.text.words`. */

import { type Index, type Lists, strings } from "./report";

export const TOKEN = /(?:[\p{L}\p{M}\p{N}]|\u00ad|\u200c|\u200d){2,}/gu;
const TERM = new RegExp(`(${TOKEN.source})(\\*?)`, "gu");

export const normalized = (token: string): string =>
  token
    .replace(/\u00ad|\u200c|\u200d/g, "")
    .normalize("NFKC")
    .toLowerCase();

export interface Found {
  /** The words that the query stands for, and its terms that stand for none. */
  words: Set<string>;
  unknown: string[];
  /** Longer words that begin with its last term, the commonest first. */
  completions: string[];
  /** The listed documents that hold every term, with how often they use them. */
  uses: Map<number, number>;
  /** How many documents of each unit hold every term: at most that many, unless `exact`. */
  hits: number[];
  exact: boolean;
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

  /** `units` is the unit of each listed document, and `sizes` the number of documents in each unit. */
  constructor(
    private index: Index,
    private units: ArrayLike<number>,
    private sizes: ArrayLike<number>,
  ) {
    this.words = strings(index.words);
  }

  /** A term is the word itself; with a star, or if there is no such word, every word that begins with it. */
  find(query: string): Found | null {
    const terms = [...query.matchAll(TERM)].map(([, token, star]) => {
      const term = normalized(token);
      const longer = this.beginning(term);
      return { term, longer, words: !star && this.words[longer[0]] === term ? [longer[0]] : longer };
    });
    if (!terms.length) return null;
    const numbers = terms.map(({ words }) => words);
    const uses = inAll(this.index.documents, numbers, (a, b) => a + b);
    const { term, longer } = terms[terms.length - 1];
    return {
      words: new Set(numbers.flat().map((word) => this.words[word])),
      unknown: terms.filter(({ words }) => !words.length).map(({ term }) => term),
      completions: this.commonest(longer)
        .filter((word) => word !== term)
        .slice(0, 5),
      uses,
      hits: this.hits(numbers, uses),
      exact: !this.index.units || numbers.flat().length === 1,
    };
  }

  private beginning(term: string): number[] {
    const found = [];
    for (let word = 0; word < this.words.length; word++)
      if (this.words[word].startsWith(term)) found.push(word);
    return found;
  }

  private commonest(words: number[]): string[] {
    const { starts } = this.index.documents;
    const holders = (word: number) => starts[word + 1] - starts[word];
    return [...words].sort((a, b) => holders(b) - holders(a)).map((word) => this.words[word]);
  }

  private hits(terms: number[][], uses: Map<number, number>): number[] {
    const hits = Array.from(this.sizes, () => 0);
    if (this.index.units) {
      for (const [unit, held] of inAll(this.index.units, terms, Math.min))
        hits[unit] = Math.min(held, this.sizes[unit]);
    } else {
      for (const document of uses.keys()) if (this.units[document] >= 0) hits[this.units[document]]++;
    }
    return hits;
  }
}
