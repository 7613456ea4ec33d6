import { Stack, Token } from "aws-cdk-lib";
import { Grant, type IGrantable } from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";

const READING = ["GetDatabase", "GetTable", "GetPartitions"];
const REGISTERING = [
  "CreateTable",
  "UpdateTable",
  "BatchCreatePartition",
  "BatchUpdatePartition",
  "BatchDeletePartition",
];
/** A batch may be authorised as its single actions are. */
const SINGLY = ["CreatePartition", "UpdatePartition", "DeletePartition"];

/** For a database of the stack's own account and region. */
export function grantRegistering(scope: Construct, database: string, grantee: IGrantable): void {
  const name = Token.isUnresolved(database) ? database : database.toLowerCase();
  const resourceArns = ["catalog", `database/${name}`, `table/${name}/*`].map((resource) =>
    Stack.of(scope).formatArn({ service: "glue", resource }),
  );
  const actions = [...READING, ...REGISTERING, ...SINGLY].map((action) => `glue:${action}`);
  Grant.addToPrincipal({ grantee, actions, resourceArns });
}
