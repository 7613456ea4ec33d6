// A module of its own, so that the bundle loads the client only for a link with a role.
export { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
