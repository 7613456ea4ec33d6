import { warehouseConnector } from "../warehouse/connector.ts";
import { checksOf } from "./limits.ts";
import { hiveLoader } from "./loader.ts";
import { ThriftChannel } from "./thrift-channel.ts";
import { HiveWarehouse } from "./warehouse.ts";

export const connector = warehouseConnector({
  open: async (link) => new HiveWarehouse(await ThriftChannel.open(link)),
  loader: hiveLoader,
  checksOf,
  bucketScheme: "s3a",
});
