import { resourcesOf, type Synthesised } from "./bed/synthesise.ts";

/** A value of the template as text, with a resource's logical id, less its hash, wherever it is referred to. */
export function plain(value: unknown): string {
  if (typeof value === "string") return value;
  const [[name, argument]] = Object.entries(value as object) as [[string, unknown]];
  if (name === "Fn::Join") return (argument as [string, unknown[]])[1].map(plain).join((argument as [string])[0]);
  if (name === "Fn::Select") return "<name>";
  return `<${String([argument].flat()[0]).replace(/^Ferryline|[\dA-F]{8}$|^AWS::/g, "")}>`;
}

export function permissionsOf(template: Synthesised["template"], role: string): string[] {
  const policies = resourcesOf(template, "AWS::IAM::Policy").filter(([id]) => id.startsWith(`Ferryline${role}`));
  return policies
    .flatMap(([, { Properties }]) => (Properties.PolicyDocument as { Statement: Record<string, unknown>[] }).Statement)
    .flatMap(({ Action, Resource }) =>
      [Action].flat().flatMap((action) => [Resource].flat().map((on) => `${action} ${plain(on)}`)),
    )
    .map((permission) => permission.replace(/arn:<Partition>:[\w-]+:(<Region>)?:(<AccountId>)?:/, ""))
    .sort();
}
