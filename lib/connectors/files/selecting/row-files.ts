import type { FileInfo } from "../../../contracts/file-store.ts";
import type { Selection } from "../selection.ts";

export interface RowFiles {
  /** At least one. */
  files: FileInfo[];
  /** Files with content that were left out for being hidden, by their names below the folder. */
  hidden: string[];
}

/** The selected files that hold rows. A file that the job names is never hidden, and the only one may be empty. */
export async function rowFiles(selection: Selection): Promise<RowFiles> {
  const found: RowFiles = { files: [], hidden: [] };
  for await (const { file, name, isNamed } of selection.files()) {
    if (file.size === 0 && !(selection.roots.length === 1 && selection.roots[0] === file.path)) continue;
    if (!isNamed && /(^|\/)\./.test(name)) found.hidden.push(name);
    else found.files.push(file);
  }
  if (found.files.length === 0) throw await selection.noFiles();
  return found;
}
