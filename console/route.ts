import { useSyncExternalStore } from "react";

export interface Route {
  page: string;
  parameters: Record<string, string | undefined>;
}

export function routeOf(hash: string): Route {
  const [page = "", query] = hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(page: string, parameters: Route["parameters"] = {}): string {
  const given = Object.entries(parameters).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export function go(page: string, parameters?: Route["parameters"]): void {
  location.hash = href(page, parameters);
}

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useRoute(): Route {
  return routeOf(useSyncExternalStore(subscribe, () => location.hash));
}
