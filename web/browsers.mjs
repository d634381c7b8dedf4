// The oldest browsers that the pages are made for, and a check of the bundles against MDN's compatibility data.
import { createRequire } from "node:module";

export const OLDEST = { chrome: 123, firefox: 126, safari: 17.5 };
/** Without these, a thin scroll bar shows and the printer keeps its own margins. */
const OPTIONAL = ["scrollbar-width", "page"];

/** Whether each of the oldest browsers has a feature, if need be with a prefix, which esbuild adds. */
function isSupported({ __compat: { support } }) {
  const has = (browser, version) =>
    [support[browser]]
      .flat()
      .some(
        (each) => !each.flags && Number.parseFloat(String(each.version_added).replace("≤", "")) <= version,
      );
  return Object.entries(OLDEST).every(([browser, version]) => has(browser, version));
}

/** Every feature in some trees of the data, by name. A name can stand for several, as `keys` does. */
function byName(trees, depth, found = new Map()) {
  for (const [key, feature] of trees.flatMap(Object.entries)) {
    if (key === "__compat") continue;
    const name = key.replace(/_static$/, "");
    if (feature.__compat) found.set(name, [...(found.get(name) ?? []), feature]);
    if (depth > 1) byName([feature], depth - 1, found);
  }
  return found;
}

/**
 * The names in a bundle for which some of the oldest browsers have no feature. In a script these are the methods
 * and classes that it calls and its `source` does not define; in a style sheet, properties, selectors, functions and at-rules.
 */
export function unsupported(text, isStyle, source) {
  const { css, api, javascript } = createRequire(import.meta.url)("@mdn/browser-compat-data");
  const uses = isStyle
    ? [
        [/[{;]([a-z][a-z-]*):/g, byName([css.properties], 1)],
        [/::?([a-z][a-z-]*)(?=[^;{}]*\{)/g, byName([css.selectors], 1)],
        [/[:, ]([a-z-]+)\(/g, byName([css.types], 2)],
        [/@([a-z-]+)/g, byName([css["at-rules"]], 1)],
      ]
    : [[/(?:\.|new )(\w{4,})\(/g, byName([api, javascript.builtins, javascript.builtins.Intl], 2)]];
  const lacking = uses.flatMap(([pattern, features]) =>
    [...text.matchAll(pattern)]
      .map(([, name]) => name)
      .filter((name) => features.get(name)?.some(isSupported) === false),
  );
  const isOwn = (name) => !isStyle && new RegExp(`[\\s{,;}]${name}\\??[:(=]|\\.${name} ?=`).test(source);
  return [...new Set(lacking)].filter((name) => !OPTIONAL.includes(name) && !isOwn(name));
}
