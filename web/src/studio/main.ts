import { mountDocuments } from "../documents/app";
import type { Answer, DocumentReport } from "../documents/report";
import { start } from "../shared/payload";
import { post } from "../shared/server";
import { mountStudio } from "./app";
import type { Offer } from "./news";

/** The studio itself, or the explorer of one of its document maps. */
type Page = { offer: Offer } | { documents: DocumentReport };

start<Page>((root, page) => {
  if ("offer" in page) mountStudio(root, page.offer);
  else mountDocuments(root, page.documents, (passage) => post<Answer>("search", { passage }));
});
