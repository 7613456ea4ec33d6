import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

type Pairs = [string, string | Buffer][];

export interface Group {
  topic?: string;
  source?: string;
  tags?: Pairs;
  logs: { time: number; nanoseconds?: number; contents: Pairs }[];
}

const field = (number: number, bytes: Uint8Array | string): Uint8Array =>
  new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(Buffer.from(bytes)).finish();

const pairs = (number: number, all: Pairs): Uint8Array[] =>
  all.map(([key, value]) => field(number, Buffer.concat([field(1, key), field(2, value)])));

/** By the schema in the API's reference. */
export function encodeGroup({ topic, source, tags = [], logs }: Group): Buffer {
  const encoded = logs.map(({ time, nanoseconds, contents }) => {
    const fraction = nanoseconds ? [new BinaryWriter().tag(4, WireType.Bit32).fixed32(nanoseconds).finish()] : [];
    return field(
      1,
      Buffer.concat([
        new BinaryWriter().tag(1, WireType.Varint).uint32(time).finish(),
        ...pairs(2, contents),
        ...fraction,
      ]),
    );
  });
  return Buffer.concat([
    ...encoded,
    ...(topic ? [field(3, topic)] : []),
    ...(source ? [field(4, source)] : []),
    ...pairs(6, tags),
  ]);
}

export function encodeList(groups: Group[]): Buffer {
  return Buffer.concat(groups.map((group) => field(1, encodeGroup(group))));
}
