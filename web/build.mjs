// Bundles each src/<entry>/main.ts into the Python package.
//   node build.mjs [entry...]    writes the bundles
//   node build.mjs --check       fails if a committed bundle is out of date, or too new for the oldest browsers
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { OLDEST, unsupported } from "./browsers.mjs";

const STATIC = "../src/somscape/explorer/static";

/** A comment with the licence of every package in a bundle; packages that share the terms share the text. */
function notices(inputs) {
  const packages = new Set(inputs.flatMap((path) => path.match(/node_modules\/([^/]+)/)?.[1] ?? []));
  const holders = new Map();
  for (const name of [...packages].sort()) {
    const [copyright, ...rest] = readFileSync(`node_modules/${name}/LICENSE`, "utf8").trim().split("\n");
    const terms = rest.join("\n").trim();
    holders.set(terms, [...(holders.get(terms) ?? []), `${name}: ${copyright}`]);
  }
  const texts = [...holders].map(([terms, lines]) => `${lines.join("\n")}\n\n${terms}`);
  return texts.length ? `/*! Bundled code\n\n${texts.join("\n\n")}\n*/\n` : "";
}

async function bundle(entry) {
  const { outputFiles, metafile } = await build({
    entryPoints: { [entry]: `src/${entry}/main.ts` },
    outdir: STATIC,
    bundle: true,
    minify: true,
    target: Object.entries(OLDEST).map((pair) => pair.join("")),
    metafile: true,
    write: false,
  });
  const footer = notices(Object.keys(metafile.inputs));
  const source = Object.keys(metafile.inputs)
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
  return outputFiles.map(({ path, text }) => ({
    path,
    source,
    text: path.endsWith(".js") ? text + footer : text,
  }));
}

const { values, positionals } = parseArgs({
  options: { check: { type: "boolean" } },
  allowPositionals: true,
});
const entries = positionals.length
  ? positionals
  : readdirSync("src").filter((name) => existsSync(`src/${name}/main.ts`));

for (const { path, text, source } of (await Promise.all(entries.map(bundle))).flat()) {
  if (!values.check) {
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date: run \`npm run build\` and commit it.`);
    process.exitCode = 1;
  }
  for (const name of values.check ? unsupported(text, path.endsWith(".css"), source) : []) {
    console.error(`${path} uses ${name}, which one of the oldest browsers lacks.`);
    process.exitCode = 1;
  }
}
