import { start } from "../shared/payload";
import { post } from "../shared/server";
import { mountExplorer } from "./app";
import type { History, Server } from "./editor";
import type { Report } from "./report";

/** The studio serves the same page, with the edits that it has kept. */
start<Report & { studio?: { history: History | null } }>((root, report) => {
  const server: Server | undefined = report.studio && {
    history: report.studio.history,
    save: (edits, history) => post("edits", { edits, history }),
    findRow: (row, key) => post("row", { row, key }),
  };
  mountExplorer(root, report, server);
});
