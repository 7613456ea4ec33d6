import type { Answer, Calls } from "../cli/console/protocol.ts";
import type { ErrorKind } from "../lib/contracts/errors.ts";
import { href, routeOf } from "./route.ts";

export type CallName = keyof Calls;
export type ArgumentOf<Name extends CallName> = Parameters<Calls[Name]>[0];
export type ResultOf<Name extends CallName> = Awaited<ReturnType<Calls[Name]>>;

const SESSION = "session";

export class CallError extends Error {
  readonly kind: ErrorKind | "signed-out" | "closed";

  constructor(kind: CallError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

async function post<Result>(path: string, argument: unknown, signal?: AbortSignal): Promise<Result> {
  const headers = { "content-type": "application/json", authorization: `Bearer ${localStorage.getItem(SESSION)}` };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(argument), signal }).catch(() => {
    throw new CallError("closed", "The console does not answer. Start ferryline console again, and open its link.");
  });
  const answer = (await response.json()) as Answer<Result>;
  if (!("failure" in answer)) return answer.result;
  throw new CallError(response.status === 401 ? "signed-out" : answer.failure.kind, answer.failure.message);
}

export function call<Name extends CallName>(
  name: Name,
  argument: ArgumentOf<Name>,
  signal?: AbortSignal,
): Promise<ResultOf<Name>> {
  return post(`/calls/${name}`, argument, signal);
}

/** Trades the link's token for a session, and takes it out of the address. A used token leaves the session as it is. */
export async function signIn(): Promise<boolean> {
  const {
    page,
    parameters: { token, ...others },
  } = routeOf(location.hash);
  if (token === undefined) return false;
  history.replaceState(null, "", href(page, others));
  const key = await post<string>("/session", token).catch(() => undefined);
  if (key !== undefined) localStorage.setItem(SESSION, key);
  return key !== undefined;
}
