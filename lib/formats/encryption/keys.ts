import { FerrylineError } from "../../contracts/errors.ts";

/** `option` is where the job refers to it. */
export function keyOf(option: string, secret: string): Buffer {
  if (/^[0-9a-f]{64}$/i.test(secret.trim())) return Buffer.from(secret.trim(), "hex");
  const fix = "Make one with openssl rand -hex 32.";
  throw new FerrylineError("invalid", `The key of ${option} must be 64 hexadecimal digits. ${fix}`);
}
