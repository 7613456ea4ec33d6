// Wide little-endian integers, by way of doubles wherever those are exact, since a BigInt is an allocation.

export const TWO_32 = 2 ** 32;
export const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** `value` is a safe integer that fits. */
export function setInteger(view: DataView, at: number, bytes: number, value: number): void {
  view.setInt32(at, value, true);
  if (bytes === 4) return;
  view.setInt32(at + 4, Math.floor(value / TWO_32), true);
  for (let word = 8; word < bytes; word += 4) view.setInt32(at + word, value < 0 ? -1 : 0, true);
}

export function setBigInteger(view: DataView, at: number, bytes: number, value: bigint): void {
  for (let word = 0; word < bytes; word += 4, value >>= 32n)
    view.setUint32(at + word, Number(value & 0xffffffffn), true);
}

/** NaN when the value is too large for a double to be sure of. */
export function getInteger(view: DataView, at: number, bytes: number, unsigned?: boolean): number {
  if (bytes === 4) return unsigned ? view.getUint32(at, true) : view.getInt32(at, true);
  const high = view.getInt32(at + 4, true);
  if (high >= 0x200000 || high < (unsigned ? 0 : -0x1fffff)) return NaN;
  for (let word = 8; word < bytes; word += 4) if (view.getInt32(at + word, true) !== high >> 31) return NaN;
  return high * TWO_32 + view.getUint32(at, true);
}

export function getBigInteger(view: DataView, at: number, bytes: number, unsigned?: boolean): bigint {
  let value = 0n;
  for (let word = bytes - 4; word >= 0; word -= 4) value = (value << 32n) | BigInt(view.getUint32(at + word, true));
  return unsigned ? value : BigInt.asIntN(bytes * 8, value);
}
