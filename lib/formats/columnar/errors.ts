import { FerrylineError } from "../../contracts/errors.ts";

/** What is wrong with a file's bytes. `decoding` adds the place. */
export function ensure(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(problem);
}

/** Whatever goes wrong in taking bytes apart is the file's fault. A store's errors are classified already. */
export async function decoding<T>(
  place: string,
  part: string | (() => string),
  work: () => T | Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof FerrylineError) throw cause;
    const isOverrun = cause instanceof RangeError || cause instanceof TypeError;
    const problem = isOverrun ? "it is cut short or malformed" : (cause as Error).message;
    const message = `${place} is damaged in ${typeof part === "string" ? part : part()}: ${problem}. Copy or export the file again.`;
    throw new FerrylineError("data", message, { cause });
  }
}

export function unsupported(place: string, feature: string, fix: string): FerrylineError {
  return new FerrylineError("refused", `${place} ${feature}, which cannot be read. ${fix}`);
}
