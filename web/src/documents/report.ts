/** What `somscape.reports.pages.documents` writes. */

import type { Tiling } from "../map/tiling";
import type { Numbers } from "../shared/payload";

export interface Topic {
  name: string;
  keywords: string[];
  size: number;
  /** The unit that carries its name. */
  anchor: number;
}

/** A list for each word, from `starts[word]` up to the next start. Summing `steps` gives the members. */
export interface Lists {
  starts: Numbers;
  steps: Numbers;
  values: Numbers;
}

export interface Index {
  /** Packed strings. */
  words: Numbers;
  /** Packed forms, with the number of each one's word; null if every form is a word of its own. */
  forms: { forms: Numbers; words: Numbers; function_words: Numbers } | null;
  /** The listed documents that hold each word, and how often they use it. */
  documents: Lists;
  /** The units that hold each word, and in how many documents; null if every document is listed. */
  units: Lists | null;
}

export interface WordMap {
  tiling: Tiling;
  /** Places in the index, the commonest word first. */
  words: Numbers;
  units: Numbers;
}

export interface DocumentReport {
  title: string;
  model: string;
  n_documents: number;
  notes: string[];
  tiling: Tiling;
  hits: Numbers;
  /** The U-matrix. */
  distances: Numbers;
  unit_topics: Numbers;
  unit_keywords: string[][];
  topics: Topic[];
  regions: { anchors: Numbers; keywords: string[][] };
  /** The listed documents, the most typical of their unit first. Names and texts are packed strings. */
  documents: {
    ids: Numbers;
    units: Numbers;
    names: Numbers;
    texts: Numbers;
    /** 1 where the page holds only the start of the text. */
    cut: Numbers;
    /** Places in this list, those nearest to the center of their topic first. */
    by_topic: Numbers;
  };
  index: Index;
  word_map: WordMap | null;
}

export interface Entry {
  id: number;
  name: string;
  text: string;
  /** -1 if it has none of the map's words. */
  unit: number;
  cut?: boolean;
  score?: number;
}

/** What `WEBSOM.answer` returns. */
export interface Answer {
  unit: number;
  unknown: string[];
  documents: Entry[];
}

/** Asks a server about a passage. The message of an `Error` that it throws is shown to the reader. */
export type Search = (passage: string) => Promise<Answer>;

export const strings = (packed: Numbers): string[] =>
  JSON.parse(new TextDecoder().decode(packed as Uint8Array));
