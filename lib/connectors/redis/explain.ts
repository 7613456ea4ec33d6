import type { Finding } from "../../contracts/check.ts";
import type { KeyedTarget, Words } from "../keyed/store.ts";
import type { Own, PutOptions } from "./put.ts";

/** `info` is what the server's INFO says. */
export function wordsFor(
  targets: KeyedTarget<Own>[],
  { type, ttlSeconds, nullText }: PutOptions,
  info: Map<string, string>,
): Words {
  const policy = info.get("maxmemory_policy") ?? "noeviction";
  const findings: Finding[] = [
    { status: "unproven", about: "destination", message: "Only a run shows whether this user may write the keys." },
  ];
  if (info.get("role") === "slave") {
    findings.push({
      status: "blocked",
      about: "destination",
      message: "The server is a replica. Write to its primary.",
    });
  }
  if (Number(info.get("maxmemory")) > 0 && policy !== "noeviction") {
    const message = `The server evicts keys when its memory is full (${policy}). The report says if it did so during the run.`;
    findings.push({ status: "warning", about: "destination", message });
  }
  const expiry = ttlSeconds ? `, which expire after ${ttlSeconds} s` : "";
  return {
    findings,
    actions: targets.map(
      ({ detail }) =>
        `${detail.clears ? "clear, then " : ""}write ${type === "hash" ? "hashes" : "strings"} at ${detail.own.prefix}*${expiry}`,
    ),
    limits:
      type === "hash"
        ? []
        : [
            nullText === undefined ? "NULL" : `the text ${JSON.stringify(nullText)}`,
            "values that hold the valueSeparator, where a string has several",
          ],
    ledger: "a hash that the run removes again",
  };
}
