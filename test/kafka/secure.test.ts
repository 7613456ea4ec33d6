// The mock has neither TLS nor SASL, so a gate in front of it ends the one and answers the other.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, type AddressInfo } from "node:net";
import { createServer, type TLSSocket } from "node:tls";
import { expect, it, onTestFinished } from "vitest";
import { BrokerConnection } from "../../lib/connectors/kafka/broker.ts";
import { followsAnyBroker, isAllowedBroker } from "../../lib/connectors/kafka/cluster.ts";
import { openSource, readAll } from "../support/open-ends.ts";
import { certificate } from "../testbed/certificate.ts";
import { tempFolder } from "../testbed/index.ts";
import { startMockCluster } from "./mock.ts";

const [SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE] = [17, 18, 36];
const hex = (digits: string): Buffer => Buffer.from(digits.replaceAll(" ", ""), "hex");

function eachFrame(socket: NodeJS.ReadableStream, take: (frame: Buffer) => void): void {
  let pending = Buffer.alloc(0);
  socket.on("data", (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    for (
      let end;
      pending.length >= 4 && pending.length >= (end = 4 + pending.readInt32BE());
      pending = pending.subarray(end)
    )
      take(pending.subarray(4, end));
  });
}

function framed(...parts: Buffer[]): Buffer {
  const frame = Buffer.concat([Buffer.alloc(4), ...parts]);
  frame.writeInt32BE(frame.length - 4);
  return frame;
}

function guard(client: TLSSocket, port: number): void {
  const broker = connect(port, "127.0.0.1");
  let [isKnown, lastKey] = [false, 0];
  eachFrame(client, (request) => {
    const answer = (body: string) => client.write(framed(request.subarray(4, 8), hex(body)));
    lastKey = request.readInt16BE();
    if (lastKey === SASL_HANDSHAKE) answer(`${request.includes("PLAIN") ? "0000" : "0021"} 00000001 0005 504c41494e`);
    else if (lastKey === SASL_AUTHENTICATE) {
      isKnown = request.toString().endsWith("\0app\0s3crét");
      answer(`${isKnown ? "0000" : "003a"} ffff 00000000 0000000000000000`);
    } else if (isKnown || lastKey === API_VERSIONS) broker.write(framed(request));
    else client.end();
  });
  eachFrame(broker, (reply) => {
    if (lastKey !== API_VERSIONS) return client.write(framed(reply));
    reply.writeInt32BE(reply.readInt32BE(6) + 2, 6);
    client.write(framed(reply.subarray(0, -4), hex("0011 0000 0001  0024 0000 0001"), reply.subarray(-4)));
  });
  for (const [one, other] of [
    [client, broker],
    [broker, client],
  ] as const)
    one.on("error", () => {}).on("close", () => other.destroy());
}

it("verifies TLS and logs in with SASL PLAIN, on every connection", async () => {
  const { address: cluster, stop } = await startMockCluster(1);
  const { cert, key, pem } = certificate(tempFolder());
  const gate = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (client) =>
    guard(client, Number(new URL(cluster.url).port)),
  );
  await once(gate.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (gate.close(), stop()));
  const { port } = gate.address() as AddressInfo;
  const topic = await cluster.createTopic();
  await cluster.produce(topic, [{ value: '{"a":1}' }]);
  await cluster.steer("advertise", 1, "127.0.0.1", port);

  const link = { url: `kafka://app@127.0.0.1:${port}`, password: "s3crét", ca: pem, kafka: { mechanism: "plain" } };
  const read = async (changes: object) => {
    const { source, table } = await openSource({ ...link, ...changes }, { table: topic });
    return (await readAll(source, table)).rows;
  };
  expect(await read({})).toEqual([["1"]]);
  await expect(read({ password: "wrong" })).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringMatching(/login failed/),
  });
  await expect(read({ kafka: {} })).rejects.toThrow(/kafka.mechanism/);
  await expect(read({ ca: undefined, tls: "verify" })).rejects.toThrow(/certificate.*not trusted/);
  await expect(read({ url: `kafka://127.0.0.1:${port}`, password: undefined })).rejects.toThrow(/tls and user/);
});

it.each([
  ["kafka://b1.corp.example", [], "B1.corp.example", true],
  ["kafka://b1.corp.example", [], "b2.corp.example", false],
  ["kafka://b1.corp.example", [], "127.0.0.1", false],
  ["kafka://b1.corp.example", ["*.corp.example"], "b2.corp.example", true],
  ["kafka://b1.corp.example", ["*.corp.example"], "b2.corp.example.other.example", false],
  ["kafka://b1.corp.example", ["*"], "10.0.0.2", true],
  ["kafka://b1.corp.example", ["*"], "0x7f.1", false],
  ["kafka://b1.corp.example", ["*"], "169.254.0.7", false],
  ["kafka://b1.corp.example", ["127.0.0.1"], "127.0.0.1", true],
  ["kafka://localhost", [], "::1", true],
])("lets %s with the brokers %j go to %s: %s", (url, brokers, host, expected) => {
  expect(isAllowedBroker({ url, tls: "verify", own: { brokers } }, host)).toBe(expected);
});

const opened = (url: string, brokers: string[] = [], credentials = {}) =>
  ({ url, tls: "off", own: { brokers }, credentials }) as const;

it("follows the cluster to unlisted hosts only with no login and no list", () => {
  expect(followsAnyBroker(opened("kafka://b1.corp.example"))).toBe(true);
  expect(followsAnyBroker(opened("kafka://app@b1.corp.example"))).toBe(false);
  expect(followsAnyBroker(opened("kafka://b1.corp.example", [], { user: "app" }))).toBe(false);
  expect(followsAnyBroker(opened("kafka://b1.corp.example", ["b2.corp.example"]))).toBe(false);
});

it.each(["127.0.0.1", "localhost"])("goes to a broker on %s only when one as near has named it", async (host) => {
  const { address: cluster, stop } = await startMockCluster(1);
  onTestFinished(stop);
  const namedBy = async (referrer: string) => {
    const broker = new BrokerConnection(opened(cluster.url), host, Number(new URL(cluster.url).port), referrer);
    try {
      return { ...(await broker.metadata([])), address: broker.address };
    } finally {
      broker.close(new Error("done"));
    }
  };
  expect(await namedBy("127.0.0.1")).toMatchObject({ brokers: { length: 1 }, address: "127.0.0.1" });
  await expect(namedBy("10.0.0.2")).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringMatching(/loopback address.*kafka.brokers/),
  });
});
