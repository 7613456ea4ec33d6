import type { Column as GlueColumn, StorageDescriptor, TableInput } from "@aws-sdk/client-glue";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, LogicalType } from "../../contracts/schema.ts";
import { hiveType } from "../../formats/columnar/hive-type.ts";

export type GlueFormat = keyof typeof STORAGE;

const HIVE = "org.apache.hadoop.hive.ql.io";
const STORAGE = {
  parquet: {
    InputFormat: `${HIVE}.parquet.MapredParquetInputFormat`,
    OutputFormat: `${HIVE}.parquet.MapredParquetOutputFormat`,
    SerdeInfo: { SerializationLibrary: `${HIVE}.parquet.serde.ParquetHiveSerDe` },
  },
  orc: {
    InputFormat: `${HIVE}.orc.OrcInputFormat`,
    OutputFormat: `${HIVE}.orc.OrcOutputFormat`,
    SerdeInfo: { SerializationLibrary: `${HIVE}.orc.OrcSerde` },
  },
} satisfies Record<string, StorageDescriptor>;

/** Hive reads neither from a folder's name as it is written here. */
const TEXT_IN_FOLDERS: LogicalType["kind"][] = ["binary", "instant"];

/** The catalogue keeps names in lower case. */
export function tableInput(
  name: string,
  location: string,
  format: GlueFormat,
  { inFiles, inFolders }: { inFiles: Column[]; inFolders: Column[] },
): TableInput {
  const names = [...inFiles, ...inFolders].map((column) => column.name.toLowerCase());
  const twice = names.find((each, index) => names.indexOf(each) < index);
  if (twice !== undefined) {
    const message = `${name} has two columns that the Glue catalogue would call ${twice}. Rename one in the mapping.`;
    throw new FerrylineError("invalid", message);
  }
  const entry = ({ name, type }: Column): GlueColumn => ({ Name: name.toLowerCase(), Type: hiveType(type) });
  return {
    Name: name.toLowerCase(),
    TableType: "EXTERNAL_TABLE",
    Parameters: { EXTERNAL: "TRUE", classification: format },
    StorageDescriptor: { ...STORAGE[format], Location: location, Columns: inFiles.map(entry) },
    PartitionKeys: inFolders.map((key) =>
      entry(TEXT_IN_FOLDERS.includes(key.type.kind) ? { ...key, type: { kind: "text" } } : key),
    ),
  };
}
