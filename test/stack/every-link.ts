import type { Stack } from "aws-cdk-lib";
import { SubnetType, Vpc } from "aws-cdk-lib/aws-ec2";
import { Key } from "aws-cdk-lib/aws-kms";
import * as rds from "aws-cdk-lib/aws-rds";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import type { FerrylineProps } from "../../lib/index.ts";

/** Makes a team's own resources, and answers the props that give them to the construct. */
export function everyKindOfLink(stack: Stack): FerrylineProps {
  const vpcSubnets = { subnetType: SubnetType.PRIVATE_ISOLATED };
  const vpc = new Vpc(stack, "Vpc", { subnetConfiguration: [{ name: "data", ...vpcSubnets }] });
  const encryptionKey = new Key(stack, "Key");
  const shop = new rds.DatabaseInstance(stack, "Shop", {
    engine: rds.DatabaseInstanceEngine.POSTGRES,
    databaseName: "shop",
    storageEncrypted: true,
    vpc,
    vpcSubnets,
  });
  const dwh = new rds.DatabaseCluster(stack, "Dwh", {
    engine: rds.DatabaseClusterEngine.AURORA_MYSQL,
    writer: rds.ClusterInstance.serverlessV2("Writer"),
    iamAuthentication: true,
    vpc,
    vpcSubnets,
  });
  const pepper = new Secret(stack, "Pepper");
  return {
    vpc,
    vpcEndpoints: "create",
    links: {
      landing: { bucket: new Bucket(stack, "Landing", { encryptionKey }), path: "in", readOnly: true },
      exports: "s3://exports/day-${dateformat(yyyy-MM-dd)}/",
      partner: { url: "s3://partner", role: "arn:aws:iam::111122223333:role/partner" },
      shop: { database: shop, readOnly: true },
      dwh: { database: dwh, databaseName: "dwh", user: "loader", auth: "iam" },
      replica: { url: "postgres://reader@replica.internal/shop", auth: "iam", resourceId: "db-ABC" },
      legacy: { secret: "legacy" },
      drop: { url: "sftp://u@drop.example.com/", privateKey: new Secret(stack, "Ssh", { encryptionKey }) },
    },
    keys: [pepper],
    glueDatabases: ["lake"],
    jobs: {
      orders: {
        source: { link: "shop", table: "orders" },
        destination: { link: "dwh" },
        mapping: { fields: [{ from: "email", convert: [{ hash: { secret: pepper.secretArn } }] }] },
      },
    },
  };
}
