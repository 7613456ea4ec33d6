/** Quicker than `toEqual` on many rows, and shorter when it fails. */
export function firstDifference(ours: unknown[][], theirs: unknown[][]) {
  const row = [...Array(Math.max(ours.length, theirs.length)).keys()].find(
    (index) => JSON.stringify(ours[index]) !== JSON.stringify(theirs[index]),
  );
  return row === undefined ? undefined : { row, ours: ours[row], theirs: theirs[row] };
}
