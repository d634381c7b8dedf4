import { start } from "../shared/payload";
import { mountDocuments } from "./app";

start(mountDocuments);
