import { InvalidArgumentError, type Command } from "commander";

export function withCommonFlags(command: Command): Command {
  return command
    .option("--stack <name>", "work on this deployed stack instead of this machine")
    .option("--json", "print one JSON document on stdout");
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}
