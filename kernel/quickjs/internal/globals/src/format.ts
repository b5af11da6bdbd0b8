export { formatLog } from "./format/log";
export { formatTable } from "./format/table";
