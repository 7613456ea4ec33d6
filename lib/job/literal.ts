/** Keeps a name from being read as a template. */
export function literal(name: string): string {
  return name.replaceAll("${", () => "$${");
}
