import type { APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import { FerrylineError, NotFoundError } from "../../lib/contracts/errors.ts";
import type { Operations } from "../../lib/service/operations.ts";
import { loggable, logger } from "../shared/handler.ts";
import type { ApiError } from "./answers.ts";
import { ERROR_STATUSES, errorCodeOf, inputOf, type ApiRequest } from "./request.ts";
import { ROUTES, type Route } from "./routes.ts";

/** Lambda's limit, past which the caller would get only the gateway's own 500. */
const MOST_ANSWER_BYTES = 6 * 1024 * 1024;

export async function serve(
  operations: Operations,
  request: ApiRequest,
  requestId: string,
): Promise<APIGatewayProxyStructuredResultV2> {
  try {
    const route = Object.values<Route>(ROUTES).find(({ method, path }) => `${method} ${path}` === request.routeKey);
    if (!route) throw new NotFoundError("There is no such route.");
    const result = answer(route.status, await route.run(operations, inputOf(route, request) as never));
    if (Buffer.byteLength(JSON.stringify(result)) <= MOST_ANSWER_BYTES) return result;
    throw new FerrylineError("invalid", "The answer would have more than 6 MB. Ask for less, as with a smaller limit.");
  } catch (error) {
    const code = errorCodeOf(error);
    // Nobody has vouched that an unforeseen error's message is fit for a caller.
    const message =
      code === "internal" ? "The request failed. The function's log has the cause." : (error as Error).message;
    if (code === "internal") logger.error("The request failed.", loggable(error));
    else logger.info("The request was not carried out.", { failure: { code, message } });
    return answer(ERROR_STATUSES[code], { error: { code, message, requestId } } satisfies ApiError);
  }
}

function answer(statusCode: number, body: unknown): APIGatewayProxyStructuredResultV2 {
  return {
    statusCode,
    headers: { "content-type": "application/json", "cache-control": "no-store" },
    body: JSON.stringify(body),
  };
}
