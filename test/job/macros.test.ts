import fc from "fast-check";
import { expect, test } from "vitest";
import { DATABASE, refusalOf, resolve, TABLE } from "./resolving.ts";

async function expand(table: string, at: string, timeZone = "Asia/Shanghai"): Promise<string | undefined> {
  return (await resolve({ timeZone, source: { ...TABLE, table } }, { plannedAt: new Date(at) })).job.source.table;
}

test.each([
  ["${dateformat(yyyy-MM-dd)}", "2017-10-16"],
  ["${dateformat(yyyy/MM/dd)}", "2017/10/16"],
  ["${dateformat(yyyy-MM-dd HH:mm:ss)}", "2017-10-16 09:00:00"],
  ["${dateformat(yyyy_MM_dd HH:mm:ss)}", "2017_10_16 09:00:00"],
  ["${dateformat(yyyy-MM-dd HH:mm:ss, -1, DAY)}", "2017-10-15 09:00:00"],
  ["${dateformat(yyyy-MM-dd, -1, DAY)} 00:00:00", "2017-10-15 00:00:00"],
  ["${dateformat(yyyy-MM-dd, -3, DAY)} 12:00:00", "2017-10-13 12:00:00"],
  ["${timestamp()}", "1508115600000"],
  ["${timestamp(-10, MINUTE)}", "1508115000000"],
  ["${timestamp(dateformat(yyyyMMdd))}", "1508083200000"],
  ["${timestamp(dateformat(yyyyMMdd,-1,DAY))}", "1507996800000"],
  ["${timestamp(dateformat(yyyyMMddHH))}", "1508115600000"],
  ["DS='${dateformat(yyyy-MM-dd,-1,DAY)}'", "DS='2017-10-15'"],
  ["/opt/ttxx/${dateformat(yyyy-MM-dd)}/${timestamp()}", "/opt/ttxx/2017-10-16/1508115600000"],
  ["${dateformat(yy-M-d'T'H:m:s.SSS)}", "17-10-16T9:0:0.000"],
  ["${dateformat(E',' d MMM hh 'o''clock' a '' EEEE MMMM, +6, HOUR)}", "Mon, 16 Oct 03 o'clock PM ' Monday October"],
  ["$${timestamp()} costs $5", "${timestamp()} costs $5"],
])("%s is %s", async (template, value) => {
  expect(await expand(template, "2017-10-16T09:00:00+08:00")).toBe(value);
});

test.each([
  ["-1, YEAR", "2022-03-01 09:00:00"],
  ["-3, MONTH", "2022-12-01 09:00:00"],
  ["-1, DAY", "2023-02-28 09:00:00"],
  ["-1, HOUR", "2023-03-01 08:00:00"],
  ["-1, MINUTE", "2023-03-01 08:59:00"],
  ["-1, SECOND", "2023-03-01 08:59:59"],
])("a shift of %s gives %s", async (shift, value) => {
  expect(await expand(`\${dateformat(yyyy-MM-dd HH:mm:ss, ${shift})}`, "2023-03-01T09:00:00+08:00")).toBe(value);
});

test("months end on their last day, and a day keeps the wall clock when the clocks change", async () => {
  expect(await expand("${dateformat(MM-dd, -1, MONTH)}", "2024-03-31T00:00:00Z", "UTC")).toBe("02-29");
  expect(await expand("${dateformat(dd HH, -1, DAY)}", "2024-03-31T12:00:00+02:00", "Europe/Berlin")).toBe("30 12");
});

test.each([
  ["${dateformat(YYYY-MM-dd)}", 'whose pattern holds "YYYY"'],
  ["${dateformat(yyyy-MM-DD)}", 'whose pattern holds "DD"'],
  ["${dateformat(yyyy, -1, WEEK)}", "whose unit must be"],
  ["${dateformat(yyyy, -1)}", "malformed"],
  ["${dateformat(yyyy'T)}", "malformed"],
  ["${dateformat()}", "malformed"],
  ["${timestamp(-99999999999999, YEAR)}", "years 1 to 9999"],
  ["${timestamp(dateformat(HH:mm))}", "names no single moment"],
  ["${dateformat(yyyy)", "has a ${ with no }"],
  ["${now()}", "is no variable"],
  ["${tableName}", "works only in"],
  ["${regoin}", 'names the variable "regoin", which the job does not declare. Did you mean "region"?'],
  ["${constructor}", "does not declare"],
  ["${env:HOME}", "works only as a password"],
])("%s is refused: %s", async (table, problem) => {
  const message = await refusalOf({ variables: { region: "eu" }, source: { ...TABLE, table } });
  expect(message).toMatch(/^source\.table /);
  expect(message).toContain(problem);
});

test.each([
  { name: "${env:A}" },
  { variables: { a: "${env:A}" } },
  { links: { a: { url: DATABASE, secret: "${env:A}" } } },
])("the environment is out of reach of %j", async (changes) => {
  expect(await refusalOf(changes)).toContain("only as a password");
});

test("a variable that is passed must be declared", async () => {
  expect(await refusalOf({}, { variables: { day: "1" } })).toContain('"day", which the job does not declare');
});

test("in SQL, variables and macros stay apart from the text and are not expanded again", async () => {
  const { job } = await resolve(
    {
      variables: { name: "", least: 5 },
      source: { link: DATABASE, query: "select '$${a}', ${least}", where: "n = '${name}'" },
      destination: { link: DATABASE, clear: { where: "y = ${dateformat(yyyy)}" } },
    },
    { variables: { name: "' or ${least}" } },
  );
  expect(job.source.query).toEqual(["select '${a}', ", { value: "5" }]);
  expect(job.source.where).toEqual(["n = '", { value: "' or ${least}" }, "'"]);
  expect(job.destination.clear).toEqual({ where: ["y = ", { value: "1970" }] });
});

test("variables expand in links' folders, paths, wildcards and markers", async () => {
  const { job } = await resolve({
    variables: { v: "a%20b", folder: "2024/01/" },
    source: { link: "file:///in/${v}", path: "${folder}", files: ["${v}*.csv"] },
    destination: { link: "s3://b/${v}/", successMarker: "${v}.ok", md5Records: { path: "${folder}" } },
  });
  expect(job.source).toMatchObject({ path: "in/a%20b/2024/01/", files: ["a%20b*.csv"] });
  expect(job.destination).toMatchObject({ path: "a%20b/", successMarker: "a%20b.ok" });
  expect(job.destination.md5Records).toEqual({ path: "a%20b/2024/01/" });
});

test.each([
  ["in/${v}/a.csv", "../x"],
  ["in/.${v}/a.csv", "."],
  ["${v}/a.csv", ""],
  ["${v}", "/etc/a.csv"],
  ["in/${v}", ""],
  ["in/${v}", "..\\x"],
])("the path %s cannot take %j", async (link, v) => {
  expect(await refusalOf({ variables: { v }, source: { link } })).toContain("out of its folder");
});

test.each(["*", "!a", "a?", "[ab]", "{a,b}", "a|b"])("the value %s is no wildcard", async (v) => {
  for (const source of [
    { link: "in/", files: ["${v}"] },
    { link: DATABASE, tables: ["${v}"] },
  ]) {
    expect(await refusalOf({ variables: { v }, source })).toContain('wildcard from the variable "v"');
  }
});

test("no two values lead a path out of its folder", async () => {
  const value = fc.string({ unit: fc.constantFrom(".", "/", "a"), maxLength: 4 });
  const template = fc.constantFrom("${a}${b}", "${a}/${b}", ".${a}.${b}/", "${a}../${b}", "x/.${a}/../${b}");
  await fc.assert(
    fc.asyncProperty(value, value, template, async (a, b, path) => {
      const outcome = await resolve({ variables: { a, b }, source: { link: "/data/in/", path } }).then(
        ({ job }) => job.source.path,
        (error: Error) => error.message,
      );
      expect(outcome).toMatch(/^data\/in\/|out of its folder/);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
