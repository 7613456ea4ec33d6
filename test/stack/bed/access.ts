import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import { pinsOf } from "../../../functions/shared/declaration.ts";
import { readPins, writePins, type Pins } from "../../../functions/shared/pins.ts";
import { servicesCalled } from "../../../infra/network.ts";
import { S3Store } from "../../../lib/connectors/s3/store.ts";
import type { FerrylineProps, LinkProps } from "../../../lib/index.ts";
import { tempFolder, type Bucket } from "../../testbed/index.ts";
import { loopback } from "../../testbed/servers/free-port.ts";
import { recordedCalls, type Call } from "./calls.ts";
import type { Lambda } from "./lambda.ts";
import { denials, physicalIds, resolve, type PhysicalIds } from "./policies.ts";
import { resourcesOf, synthesiseWithoutCode, type Synthesised } from "./synthesise.ts";

/** What the stack was given to reach, over its life, and whether its policies allow all that the functions did. */
export class Access {
  readonly callsFile = join(tempFolder(), "calls.jsonl");
  readonly #props: FerrylineProps;
  readonly #state: S3Store;
  readonly #moto: string;
  readonly #granted: (LinkProps | string)[] = [];
  readonly #added: Pins = { links: [], keys: [] };
  #deployed: Pins = { links: [], keys: [] };
  #writing = Promise.resolve();

  constructor(props: FerrylineProps, { name, endpoint }: Bucket, moto: string) {
    writeFileSync(this.callsFile, "");
    this.#props = props;
    this.#state = new S3Store({ bucket: name, endpoint });
    this.#moto = moto;
  }

  /** Does CloudFormation's part for the custom resource, with these props laid over the stack's. */
  async deploy(
    lambda: Lambda,
    { links = {}, ...others }: FerrylineProps,
    { template }: Pick<Synthesised, "template"> = synthesiseWithoutCode({ ...this.#props, links, ...others }),
  ): Promise<{ Status: string; Reason?: string }> {
    this.#granted.push(...Object.values(links));
    const [LogicalResourceId, { Properties }] = resourcesOf(template, "Custom::FerrylineDeclaration")[0]!;
    const ResourceProperties = resolve(Properties, template, await physicalIds(this.#moto));
    let answer: unknown;
    const server = createServer(async (request, response) => {
      answer = await json(request);
      response.writeHead(request.headers["content-type"] ? 403 : 200, { connection: "close" }).end();
    });
    await once(server.listen(0, loopback), "listening");
    const ResponseURL = `http://${loopback}:${(server.address() as AddressInfo).port}/`;
    const event = { RequestType: "Create", LogicalResourceId, ResourceProperties, ResponseURL };
    const { failed, payload } = await lambda.invoke("declare", event).finally(() => server.close());
    if (failed) throw new Error(JSON.stringify(payload));
    this.#deployed = await readPins(this.#state);
    await this.#write();
    return answer as never;
  }

  /** As if the construct had been given it, but for the catalogue, which a test may want to itself. */
  async addLink(link: LinkProps): Promise<void> {
    const name = `added${this.#granted.push(link)}`;
    this.#added.links.push(...(await pinsOf({ [name]: link }, [])).links);
    await this.#write();
  }

  async addKey(name: string): Promise<void> {
    this.#added.keys.push(name);
    await this.#write();
  }

  #write(): Promise<void> {
    const [a, b] = [this.#deployed, this.#added];
    const write = () => writePins(this.#state, { links: [...a.links, ...b.links], keys: [...a.keys, ...b.keys] });
    return (this.#writing = this.#writing.then(write));
  }

  /** The calls so far, and a template that grants the links so far. */
  async evidence(): Promise<{ calls: Call[]; template: Synthesised["template"]; ids: PhysicalIds }> {
    const { template } = synthesiseWithoutCode((stack) => ({
      ...this.#props,
      links: {
        ...Object.fromEntries(this.#granted.map((link, index) => [`link${index}`, link])),
        ...this.#props.links,
      },
      keys: this.#added.keys.map((name, index) => Secret.fromSecretNameV2(stack, `Key${index}`, name)),
    }));
    return { calls: recordedCalls(this.callsFile), template, ids: await physicalIds(this.#moto) };
  }

  async requireAllowed(): Promise<void> {
    this.#state.close();
    const { calls, template, ids } = await this.evidence();
    const denied = denials(calls, template, ids);
    if (denied.length > 0) throw new Error(`The stack's policies do not allow:\n${denied.join("\n")}`);
    const reachable = ["s3", "secretsmanager", "sts", ...servicesCalled(this.#props, [])];
    const stray = calls.find(({ service }) => !reachable.includes(service));
    if (stray) throw new Error(`${stray.handler} calls ${stray.service}, for which a VPC would get no endpoint.`);
  }
}
