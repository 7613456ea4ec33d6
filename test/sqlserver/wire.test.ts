// The driver against replies that are written out here, one for each request, in the order of asking.
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../lib/connectors/sqlserver/connect.ts";
import { bulkColumn } from "../../lib/connectors/sqlserver/encode.ts";
import { columnOf } from "../../lib/connectors/sqlserver/types.ts";
import { collect } from "../files/harness.ts";
import { freePort } from "../testbed/index.ts";

const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");
const word = (value: number) => Buffer.from(Uint16Array.of(value).buffer);
const wide = (text: string) => Buffer.from(text, "ucs2");
const shortText = (text: string) => Buffer.concat([Buffer.of(text.length), wide(text)]);
const sized = (token: string, ...parts: Buffer[]) => [hex(token), word(Buffer.concat(parts).length), ...parts];

const done = (count = 0) => [hex("fd 1000 0000"), word(count), Buffer.alloc(6)];
/** Columns of nvarchar(100). */
const result = (names: string[], ...rows: string[][]) => [
  ...[
    hex("81"),
    word(names.length),
    ...names.flatMap((name) => [hex("00000000 0100 e7 c800 0904d00034"), shortText(name)]),
  ],
  ...rows.flatMap((row) => [hex("d1"), ...row.flatMap((value) => [word(2 * value.length), wide(value)])]),
];
const refusal = (number: number, message: string) =>
  sized("aa", word(number), hex("0000 01 10"), word(message.length), wide(message), hex("00 00 01000000"));

const NO_ENCRYPTION = [hex("01 0006 0001 ff 02")];
const ACCEPTED = sized("ad", hex("01 74000004"), shortText("S"), hex("10000000"));
const LOGIN = [
  NO_ENCRYPTION,
  [...ACCEPTED, ...done()],
  done(),
  [...result([..."abcdef"], ["dbo", "s", "d", "t", "1", "false"]), ...done()],
];

function linkTo(port: number, tls = "off") {
  return { url: `sqlserver://app@127.0.0.1:${port}/d`, tls, credentials: { password: "secret" } };
}

/** With `cuts`, the last reply has no end, and the connection is closed after it. */
async function replaying(replies: Buffer[][], { cuts = false, tls = "off" } = {}) {
  const requests: Buffer[] = [];
  const server = createServer((socket) => {
    let pending = Buffer.alloc(0);
    socket.on("error", () => {});
    socket.on("data", (bytes) => {
      pending = Buffer.concat([pending, bytes]);
      if (pending.length < pending.readUInt16BE(2)) return;
      const body = Buffer.concat(replies[requests.push(pending) - 1]);
      pending = Buffer.alloc(0);
      const isCut = cuts && requests.length === replies.length;
      socket.write(
        Buffer.concat([Buffer.of(4, isCut ? 0 : 1), word(body.length + 8).reverse(), hex("0000 0100"), body]),
      );
      if (isCut) socket.end();
    });
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const connecting = connect(linkTo((server.address() as AddressInfo).port, tls));
  onTestFinished(async () => (await connecting.catch(() => undefined))?.close());
  return { connecting, requests };
}

test("a statement's count leaves out what its triggers did, and a refusal leaves the session usable", async () => {
  const withTrigger = [
    ...done(70),
    ...result(["fromTrigger"], ["5"]),
    ...done(1),
    ...result(["fl__count"], ["3"]),
    ...done(1),
  ];
  const duplicate = [...refusal(2627, "Duplicate."), ...done()];
  const wire = await (await replaying([...LOGIN, withTrigger, duplicate, done(), done(2)])).connecting;
  expect(wire).toMatchObject({ defaultSchema: "dbo", versions: "transaction" });
  expect(await wire.execute("DELETE FROM t")).toBe(3);
  await expect(wire.execute("INSERT INTO t VALUES (1)")).rejects.toMatchObject({
    complaint: { state: "23000", reason: "Duplicate." },
  });
  expect(await wire.bulkLoad("[t]", [bulkColumn(columnOf("n", "int", true))], [[1], [null]])).toBe(2);
});

test("a read gives every row, and fails for another try when it is cut short", async () => {
  const rows = result(["s"], ["a"], ["b"]);
  const wire = await (await replaying([...LOGIN, [...rows, ...done(2)], rows], { cuts: true })).connecting;
  expect((await collect(wire.stream("SELECT s FROM t", []))).flat()).toEqual([["a"], ["b"]]);
  await expect(collect(wire.stream("SELECT s FROM t", []))).rejects.toMatchObject({ kind: "transient" });
});

test("no login is sent to a server that declines to encrypt", async () => {
  const { connecting, requests } = await replaying([NO_ENCRYPTION], { tls: "verify" });
  await expect(connecting).rejects.toThrow(/does not offer TLS/);
  expect(requests).toHaveLength(1);
});

test("a redirect is not followed", async () => {
  const [host, port] = ["127.0.0.1", await freePort()];
  const route = Buffer.concat([hex("00"), word(port), word(host.length), wide(host)]);
  const { connecting } = await replaying([
    NO_ENCRYPTION,
    [...ACCEPTED, ...sized("e3", hex("14"), word(route.length), route, hex("0000")), ...done()],
  ]);
  await expect(connecting).rejects.toThrow(`redirects to ${host}:${port}`);
});

test("a database that is not yet available is tried again later", async () => {
  const { connecting } = await replaying([NO_ENCRYPTION, [...refusal(40613, "Not available."), ...done()]]);
  await expect(connecting).rejects.toMatchObject({ kind: "transient", message: expect.stringMatching(/available.$/) });
});

test("a wrong password and a closed port each say what to check", async () => {
  const { connecting } = await replaying([NO_ENCRYPTION, [...refusal(18456, "Login failed."), ...done()]]);
  await expect(connecting).rejects.toThrow(/Login failed. Check the user and password/);
  await expect(connect(linkTo(await freePort()))).rejects.toMatchObject({ kind: "unreachable" });
});
