// ClickHouse's current engine, embedded, behind as much of the HTTP interface as the connector uses.
// It runs one statement at a time, and knows no users.
import { rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";
import { buffer } from "node:stream/consumers";
import { URL } from "node:url";

const [installed, folder, port] = process.argv.slice(2);
const { Session } = createRequire(join(installed, "package.json"))("chdb");
const session = new Session(join(folder, "data"));
const NO_SETTINGS = ["query", "query_id", "database", "wait_end_of_query"];
let queue = Promise.resolve();

async function run(parameters, body) {
  const input = join(folder, "input");
  const settings = [...parameters].filter(([name]) => !NO_SETTINGS.includes(name));
  let sql = parameters.get("query") ?? body.toString();
  if (parameters.has("query")) {
    await writeFile(input, body);
    sql = sql.replace(/FORMAT \w+$/, (format) => `FROM INFILE '${input}' ${format}`);
  }
  session.query(`USE \`${parameters.get("database") ?? "default"}\``);
  for (const [name, value] of settings) session.query(`SET ${name} = '${value}'`);
  try {
    return (await session.queryAsync(sql, { format: "TabSeparated" })).bytes();
  } finally {
    for (const [name] of settings) session.query(`SET ${name} = DEFAULT`);
    await rm(input, { force: true });
  }
}

createServer(async (request, response) => {
  try {
    const body = await buffer(request);
    const answer = queue.then(() => run(new URL(request.url, "http://shim").searchParams, body));
    queue = answer.catch(() => undefined);
    response.end(await answer);
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}).listen(Number(port), "127.0.0.1");
