// Reads what DESCRIBE FORMATTED prints, which Hive and Spark lay out differently.
import type { TextRow } from "../sql/dialect.ts";

export interface Storage {
  /** `parquet`, `orc`, `text`, `rcfile`, `hudi`, `carbondata`, or else the server's own word. */
  format: string;
  isExternal: boolean;
  /** Of a text table. */
  delimiter?: string;
  nullText?: string;
}

export interface Description {
  /** Names and declarations, with the partition columns last. */
  columns: [string, string][];
  partitionBy: string[];
  isView: boolean;
  storage: Storage;
}

const FORMATS: [RegExp, string][] = [
  [/hudi|hoodie/i, "hudi"],
  [/carbon/i, "carbondata"],
  [/^parquet$|ParquetHiveSerDe/i, "parquet"],
  [/^orc$|OrcSerde/i, "orc"],
  [/LazySimpleSerDe/, "text"],
  [/LazyBinaryColumnarSerDe/, "rcfile"],
];

export function parseDescription(rows: TextRow[]): Description {
  const columns = new Map<string, string>();
  const partitionBy: string[] = [];
  const facts = new Map<string, string>();
  let section = "";
  for (const [first, second, third] of rows) {
    const [name, value] = [first ?? "", second?.trim() ?? ""];
    if (name.startsWith("# ") && (value === "" || value === "data_type")) {
      if (!name.startsWith("# col_name")) section = name.trim();
    } else if (section !== "" && section !== "# Partition Information") {
      // Hive puts a parameter's name in the second column.
      facts.set(name.trim().replace(/:$/, "").toLowerCase() || value, name.trim() ? value : (third?.trim() ?? ""));
    } else if (value !== "" && !name.startsWith("_hoodie_")) {
      columns.set(name.trimEnd(), value);
      if (section !== "") partitionBy.push(name.trimEnd());
    }
  }
  const type = facts.get("type") ?? facts.get("table type") ?? "";
  const storage = { ...storageOf(facts), isExternal: type.includes("EXTERNAL") };
  return { columns: [...columns], partitionBy, isView: type.includes("VIEW"), storage };
}

function storageOf(facts: Map<string, string>): Omit<Storage, "isExternal"> {
  const provider = facts.get("provider") ?? "hive";
  const input = facts.get("inputformat") ?? "";
  const word = provider !== "hive" ? provider : /hoodie/i.test(input) ? input : (facts.get("serde library") ?? "");
  const format = FORMATS.find(([pattern]) => pattern.test(word))?.[1] ?? word;
  if (format !== "text") return { format };
  // Spark prints them as [name=value, name=value].
  const listed = `${facts.get("storage properties")} ${facts.get("table properties")}`;
  const parameter = (name: string): string | undefined =>
    facts.get(name)?.replaceAll("\\\\", "\\") ??
    new RegExp(`[[ ]${name}=(.*?)(?:, [\\w.]+=|\\](?: |$))`, "s").exec(listed)?.[1];
  // The server would drop a file's first rows.
  if (Number(parameter("skip.header.line.count")) > 0) return { format: "text with a header" };
  const delimiter = parameter("field.delim") ?? parameter("serialization.format");
  return {
    format,
    delimiter: delimiter && characterOf(delimiter),
    nullText: parameter("serialization.null.format") ?? "\\N",
  };
}

/** A number stands for the byte, and Hive prints a control character as an escape. */
function characterOf(written: string): string | undefined {
  if (/^-?\d+$/.test(written)) return String.fromCharCode(Number(written) & 0xff);
  return /^\\./.test(written) ? undefined : written[0];
}
