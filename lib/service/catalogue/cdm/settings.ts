import * as z from "zod/mini";

const inputs = z.union([
  z.array(z.looseObject({ name: z.string(), value: z.optional(z.unknown()) })),
  z.strictObject({}),
]);

export const configValues = z.optional(
  z.looseObject({
    configs: z.optional(z.array(z.looseObject({ inputs: z.optional(inputs) }))),
    "extended-configs": z.optional(z.looseObject({ name: z.string(), value: z.optional(z.string()) })),
  }),
);

/** A switch that is off asks for nothing, so there is nothing to carry. */
const OFF = ["", "false", "NONE", "DO_NOTHING", "{}"];

/** One part of a CDM job or link. It knows which settings nobody has read, and so were not carried. */
export class Settings {
  readonly #unread = new Map<string, string>();
  readonly #values = new Map<string, string>();
  /** Full names, by their last parts. */
  readonly #names = new Map<string, string>();
  readonly #notes: string[] = [];

  constructor(written: z.output<typeof configValues>) {
    for (const { inputs } of written?.configs ?? []) {
      for (const { name, value } of Array.isArray(inputs) ? inputs : []) this.#add(name, value);
    }
    const extended = written?.["extended-configs"];
    if (!extended?.value) return;
    try {
      const fields = JSON.parse(Buffer.from(extended.value, "base64").toString()) as object;
      for (const [name, value] of Object.entries(fields)) this.#add(`${extended.name}.${name}`, value);
    } catch {
      this.#notes.push(`${extended.name} is not carried: it is not Base64 of a JSON object.`);
    }
  }

  /** Undefined where it is absent or empty. */
  text(key: string): string | undefined {
    this.#unread.delete(key);
    return this.#values.get(key) || undefined;
  }

  flag(key: string): boolean {
    return this.among(key, { true: true, false: false }) ?? false;
  }

  number(key: string): number | undefined {
    const value = this.#values.get(key) ?? "";
    return /^\d+(\.\d+)?$/.test(value) ? Number(this.text(key)) : undefined;
  }

  list(key: string, separator = "&"): string[] | undefined {
    return this.text(key)?.split(separator).filter(Boolean);
  }

  /** A value that has no counterpart stays unread. */
  among<const Value>(key: string, counterparts: Record<string, Value>): Value | undefined {
    const value = this.#values.get(key)?.toLowerCase();
    const found = Object.keys(counterparts).find((each) => each.toLowerCase() === value);
    if (found !== undefined) this.text(key);
    return found === undefined ? undefined : counterparts[found];
  }

  /** For settings that change nothing in the result, or that a switch has turned off. */
  pass(...keys: string[]): void {
    for (const key of keys) this.text(key);
  }

  /** `reason` continues a sentence. Says nothing of a setting that is absent or off. */
  leave(key: string, reason: string): void {
    if (!OFF.includes(this.text(key) ?? "")) this.#notes.push(`${this.#names.get(key)} is not carried: ${reason}.`);
  }

  /** No note holds a value, since that may be a secret. */
  notes(): string[] {
    const unread = [...this.#unread].filter(([, value]) => !OFF.includes(value));
    return [...this.#notes, ...unread.map(([key]) => `${this.#names.get(key)} is not carried.`)];
  }

  #add(name: string, value: unknown): void {
    const key = name.slice(name.lastIndexOf(".") + 1);
    const text = typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
    if (this.#values.has(key) && this.#values.get(key) !== text) {
      return void this.#notes.push(`${name} is not carried: ${this.#names.get(key)} is set too, and differs.`);
    }
    this.#names.set(key, name);
    this.#values.set(key, text);
    this.#unread.set(key, text);
  }
}
