import { useSyncExternalStore } from "react";

export type Theme = "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();

function current(): Theme {
  return document.documentElement.dataset.theme as Theme;
}

function apply(): void {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (systemIsDark.matches ? "dark" : "light");
  for (const listener of listeners) listener();
}

apply();
systemIsDark.addEventListener("change", apply);

export function setTheme(theme: Theme): void {
  localStorage.setItem("theme", theme);
  apply();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useTheme(): Theme {
  return useSyncExternalStore(subscribe, current);
}

/** For a canvas, which knows no style sheet. */
export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
