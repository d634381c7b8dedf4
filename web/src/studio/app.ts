import { iconButton } from "../shared/controls";
import { fill, h } from "../shared/dom";
import { goTo, section, shell } from "../shared/shell";
import { Client } from "./client";
import { columnsSection } from "./columns";
import { dataSection } from "./data";
import { modelForm } from "./model-form";
import type { Offer } from "./news";
import { runsSection } from "./runs";
import { stage } from "./stage";
import "./studio.css";

function messageBox(client: Client): HTMLElement {
  const text = h("p", { role: "alert", test: "message" });
  const dismiss = iconButton("close", "Dismiss", () => client.say(""), { test: "dismiss" });
  const box = h("div", { class: "message warning" }, text, dismiss);
  client.watch(["message"], () => {
    box.hidden = !client.state.message;
    fill(text, client.state.message);
  });
  let reported = 0;
  client.watch(["runs"], () => {
    const failed = client.runs.find((run) => run.status === "failed" && run.number > reported);
    if (!failed) return;
    reported = failed.number;
    client.say(failed.message ?? "");
  });
  return box;
}

function busyMark(client: Client): HTMLElement {
  const mark = h("span", { class: "busy muted small", role: "status", test: "busy" });
  client.watch(["busy"], () => {
    mark.hidden = !client.state.busy;
    fill(mark, `${client.state.busy}…`);
  });
  return mark;
}

/** Builds the studio inside `root`. */
export function mountStudio(root: HTMLElement, offer: Offer): void {
  const client = new Client(offer);
  const reveal = () => goTo(learning.element);
  const theatre = stage(client);
  const learning = section(
    { id: "learning", link: "Learning", title: "Watch it learn" },
    h("div", { class: "workbench" }, modelForm(client, theatre), theatre),
  );
  const sections = [
    dataSection(client, reveal),
    columnsSection(client),
    learning,
    runsSection(client, reveal),
  ];
  fill(root, shell(sections, busyMark(client)), messageBox(client));
  client.listen();
}
