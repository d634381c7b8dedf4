/** The page of `somscape compare`. */

import { index } from "d3-array";
import { table } from "../shared/controls";
import { fill, h } from "../shared/dom";
import { capitalize, count } from "../shared/format";
import { start } from "../shared/payload";
import { type Section, section, shell } from "../shared/shell";
import { curvesSection } from "./curves";
import { errorsSection, recallSection } from "./errors";
import { gainsSection } from "./gains";
import { rankingSection } from "./ranking";
import { type Results, score } from "./results";
import "./lab.css";

function subgroupsSection(results: Results): Section | null {
  const scores = index(
    results.subgroups,
    ({ subgroup }) => subgroup,
    ({ model }) => model,
  );
  if (!scores.size) return null;
  const names = [...scores.keys()];
  const sizes = new Map(results.subgroups.map(({ subgroup, rows }) => [subgroup, rows]));
  const cell = (subgroup: string, model: string) => {
    const { shared = null, alone = null } = scores.get(subgroup)?.get(model) ?? {};
    return [score(results, shared), h("span", { class: "muted" }, ` (${score(results, alone)})`)];
  };
  const lines = results.models.map(({ model }) => [model, ...names.map((name) => cell(name, model))]);
  const title = `${capitalize(results.measures[0])} by ${results.by}`;
  const lead = "For the model trained on all rows and, in brackets, for one trained on the subgroup alone.";
  const content = table(
    title,
    ["Model", ...names],
    [["Rows", ...names.map((name) => count(sizes.get(name) ?? 0))], ...lines],
    names.map((_, i) => i + 1),
  );
  return section({ id: "subgroups", link: "Subgroups", title, lead }, content);
}

start<Results>((root, results) => {
  const sections = [
    rankingSection(results),
    gainsSection(results),
    recallSection(results),
    curvesSection(results, "noise"),
    curvesSection(results, "damage"),
    subgroupsSection(results),
    errorsSection(results),
  ].filter((part) => part !== null);
  const notes = [`Inputs: ${results.inputs.join(", ")}.`, ...results.notes].map((note) => h("p", {}, note));
  fill(root, shell(sections, null, notes));
});
