import { start } from "../shared/payload";
import { mountExplorer } from "./app";

start(mountExplorer);
