import { warehouseConnector } from "../warehouse/connector.ts";
import { redshiftLoader } from "./loader.ts";
import { checksOf } from "./types.ts";
import { RedshiftWarehouse } from "./warehouse.ts";

export const connector = warehouseConnector({
  open: (link) => RedshiftWarehouse.open(link),
  loader: redshiftLoader,
  checksOf: (_plan, column) => checksOf(column),
  bucketScheme: "s3",
});
