// The driver against a listener's replies that are written out here.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../lib/connectors/oracle/connect.ts";
import { objectionToRedirect } from "../../lib/connectors/oracle/redirects.ts";

function packet(type: number, head: number[], text: string) {
  const bytes = Buffer.concat([Buffer.of(0, 0, 0, 0, type, 0, 0, 0, ...head, 0, text.length), Buffer.from(text)]);
  bytes.writeUInt16BE(bytes.length);
  return bytes;
}
const refusal = (number: number) => packet(4, [0, 0], `(DESCRIPTION=(ERR=${number}))`);
const redirect = (port: number, more = "") =>
  packet(5, [], `(ADDRESS=(PROTOCOL=TCP)(HOST=127.0.0.1)(PORT=${port})${more})`);

async function listener(reply: Buffer) {
  const own = { port: 0, connections: 0 };
  const server = createServer((socket) => {
    own.connections++;
    socket.on("error", () => {}).once("data", () => socket.write(reply));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  own.port = (server.address() as AddressInfo).port;
  return own;
}

const logIn = ({ port }, host = "127.0.0.1") =>
  connect({ url: `oracle://app@${host}:${port}/shop`, tls: "off", credentials: { password: "p" } }, "UTC");

test("a redirect within the link's host is followed, and a busy listener is tried again later", async () => {
  const node = await listener(refusal(12516));
  await expect(logIn(await listener(redirect(node.port)))).rejects.toMatchObject({
    kind: "transient",
    message: expect.stringContaining("ORA-12516"),
  });
  expect(node.connections).toBe(1);
});

test("nothing is sent where a redirect is refused", async () => {
  const proxy = await listener(refusal(12516));
  const through = `(HTTPS_PROXY=127.0.0.1)(HTTPS_PROXY_PORT=${proxy.port})`;
  await expect(logIn(await listener(redirect(proxy.port, through)))).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringMatching(/^Cannot connect to oracle:.*: The listener redirects through a proxy/),
  });
  expect(proxy.connections).toBe(0);
});

test("the socket resolves the link's name, so that a stack can judge the address", async () => {
  const names = new Set();
  const watch = ({ socket }) => socket.on("lookup", (_error, _address, _family, name) => names.add(name));
  subscribe("net.client.socket", watch);
  onTestFinished(() => void unsubscribe("net.client.socket", watch));
  await expect(logIn(await listener(refusal(12514)), "localhost")).rejects.toThrow(/shop/);
  expect([...names]).toEqual(["localhost"]);
});

test.each([
  ["DB.example", [], undefined],
  ["192.0.2.1", [], undefined],
  ["192.0.2.2", [], /nodes: \["192.0.2.2"\]/],
  ["192.0.2.2", ["192.0.2.*"], undefined],
  ["192.0.2.other.example", ["192.0.2.*"], /redirects to 192/],
  ["vip1.rac.example", ["*.rac.example"], undefined],
  ["127.0.0.1", ["*"], /redirects to 127/],
  ["localhost", ["*"], /redirects to localhost/],
  ["169.254.0.9", ["*"], /redirects to 169/],
])("a redirect to %s, with the nodes %j", (hostname, nodes, expected) => {
  const link = { url: "oracle://app@db.example/shop", tls: "verify", own: { nodes } };
  const to = { hostname, host: hostname, protocol: "tcps" };
  expect(objectionToRedirect(link, to, "192.0.2.1")).toEqual(expected && expect.stringMatching(expected));
  expect(objectionToRedirect(link, { ...to, protocol: "tcp" }, "192.0.2.1")).toMatch(/unencrypted/);
});
