import { expect } from "vitest";
import type { RunReport } from "../../lib/contracts/report.ts";
import type { VerifyRequest } from "../../lib/service/operations.ts";
import { Rig } from "../engine/rig.ts";

/** One job, which is run and verified with one state. */
export class Verifier extends Rig {
  readonly document: object;

  constructor(document: object) {
    super();
    this.document = document;
  }

  async load(): Promise<RunReport> {
    const report = await this.finish(await this.start(this.document));
    expect(report.error).toBeNull();
    return report;
  }

  begin(options: Partial<VerifyRequest> = {}) {
    const request = { document: this.document, defaultName: "job", baseFolder: this.home, variables: {} };
    return this.service.verify({ ...request, ...options });
  }

  async verify(options: Partial<VerifyRequest> = {}): Promise<RunReport> {
    return this.finish(await this.begin(options));
  }

  /** What is found in the job's first table. */
  async table(options: Partial<VerifyRequest> = {}) {
    const { verification, error, status } = await this.verify(options);
    expect(verification, error!).toBeDefined();
    expect(status).toBe(verification!.matches ? "succeeded" : "failed");
    return verification!.tables[0]!;
  }
}

export async function loaded(document: object): Promise<Verifier> {
  const verifier = new Verifier(document);
  await verifier.load();
  return verifier;
}

export const MATCH = { matches: true, missing: 0, extra: 0, changed: 0, differences: [] };
