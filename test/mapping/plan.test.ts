import { expect, test } from "vitest";
import { plansOf, tableOf } from "./mapping-of.ts";

const PEOPLE = tableOf(["id", "Full Name", "phone"], { key: ["id"] });
const HASH = { hash: { secret: "s", length: 20 } };
const onId = (...convert: unknown[]) => ({ fields: [{ from: "id", convert }] });

test.each([{}, { fields: ["fullname"] }, { order: ["id"] }, { unlisted: "refuse", fields: "id\nphone\nFull Name" }])(
  "%j changes nothing",
  async (mapping) => expect(await plansOf(mapping, PEOPLE)).toEqual([undefined]),
);

test.each<[object, string]>([
  [{ fields: ["FULLNAME=name"] }, "id:0 name:1 phone:2"],
  [{ fields: ["id=phone", "phone=id"], exclude: ["full name"] }, "phone:0 id:2"],
  [{ fields: [{ value: "x", to: "c" }, "id=a", "id=b"], order: ["PHONE", "c"] }, "phone:2 c: a:0 b:0 Full Name:1"],
  [{ fields: [{ from: "phone", to: "p", convert: ["mask"] }] }, "id:0 Full Name:1 p:2"],
  [{ fields: [{ value: null, to: "phone" }], exclude: ["phone"] }, "id:0 Full Name:1 phone:"],
  [{ fields: ["id=phone"], order: ["full name"], unlisted: "exclude" }, "Full Name:1 phone:0"],
])("%j gives %s", async (mapping, expected) => {
  const [plan] = await plansOf(mapping, PEOPLE);
  expect(plan!.table.columns.map(({ name }, at) => `${name}:${plan!.fields[at]!.source ?? ""}`).join(" ")).toBe(
    expected,
  );
  expect(plan!.table).toMatchObject({ name: "orders", encodings: [] });
});

test.each<[object, string]>([
  [{ fields: ["fone=p"] }, 'mapping.fields[0] names "fone", which is no column of orders. Did you mean "phone"?'],
  [{ exclude: ["phones"] }, 'Did you mean "phone"?'],
  [{ fields: ["phone=p"], order: ["phone"] }, "which is no destination field"],
  [{ fields: ["id=a", "phone=A"] }, "both make"],
  [{ fields: ["phone", { from: "phone", convert: ["mask"] }] }, "both make"],
  [{ fields: ["phone=p"], exclude: ["Phone"] }, "which mapping.exclude leaves out"],
  [{ fields: ["id=phone"] }, 'would take the place of the column "phone"'],
  [{ fields: [{ value: "x", to: "ID" }] }, 'would take the place of the column "id"'],
  [{ exclude: ["id", "phone", "fullname"] }, "with no column"],
  [{ unlisted: "refuse", fields: ["id"], exclude: ["phone"] }, 'does not name "Full Name" of orders'],
  [onId({ expression: "value +" }), "mapping.fields[0].convert[0]"],
])("%j is refused: %s", async (mapping, message) => {
  await expect(plansOf(mapping, PEOPLE)).rejects.toThrow(message);
});

test("names that differ only in case must be spelt exactly", async () => {
  const table = tableOf(["ab", "AB"]);
  expect((await plansOf({ fields: [{ from: "AB", convert: ["trim"] }] }, table))[0]!.touched).toEqual([1]);
  await expect(plansOf({ exclude: ["Ab"] }, table)).rejects.toThrow('could be "ab" or "AB"');
});

test("a field applies to every table that has its column", async () => {
  const mapping = { fields: [{ from: "phone", convert: ["trim", { mask: { keepEnd: 4 } }] }] };
  const plans = await plansOf(mapping, PEOPLE, tableOf(["x"]), tableOf(["PHONE"]));
  expect(plans.map((plan) => plan && [plan.masks, plan.touched])).toEqual([[true, [2]], undefined, [true, [0]]]);
  expect(plans[2]!.fields[0]!.description).toBe("PHONE, trim, mask (keeps 0 and 4)");
  await expect(plansOf(mapping, tableOf(["x"]), tableOf(["y"]))).rejects.toThrow("no column of any table");
});

test("SQL may stand in for an excluded column of its name", async () => {
  const table = tableOf(["a", { name: "a", computed: true }]);
  const fields = [{ sql: "upper(a) as a" }];
  expect((await plansOf({ fields, exclude: ["a"] }, table))[0]!.fields).toMatchObject([{ name: "a", source: 1 }]);
  await expect(plansOf({ fields }, table)).rejects.toThrow("would take the place");
});

test.each<[object, string[]]>([
  [{ fields: ["id=n"] }, ["n"]],
  [onId(HASH), ["id"]],
  [{ fields: [{ from: "id", to: "m", convert: ["mask"] }, "id=n"] }, ["n"]],
  [onId("mask"), []],
  [onId({ expression: "value" }), []],
  [{ exclude: ["id"] }, []],
])("under %j the key is %j", async (mapping, key) => {
  const [plan] = await plansOf(mapping, PEOPLE);
  expect(plan!.table.key).toEqual(key);
  expect(plan!.table.notes).toHaveLength(key.length === 0 ? 1 : 0);
});

const SHORT = { kind: "text", maxChars: 9 } as const;
test.each<[object, unknown, object, boolean]>([
  [SHORT, "mask", SHORT, true],
  [SHORT, { mask: { character: "●" } }, SHORT, false],
  [SHORT, { replace: { old: "ab", new: "c" } }, SHORT, true],
  [SHORT, { replace: { old: "a", new: "bc" } }, { kind: "text" }, false],
  [SHORT, HASH, { kind: "text", maxChars: 20 }, false],
  [{ ...SHORT, padded: true }, "trim", SHORT, false],
  [{ kind: "date" }, "trim", { kind: "date" }, true],
  [{ kind: "date" }, "reverse", { kind: "text" }, false],
])("%j through %j is %j", async (type, converter, expected, keepsNative) => {
  const native = { family: "made-up", declaration: "own" };
  const [plan] = await plansOf(
    onId(converter),
    tableOf([{ name: "id", type: type as never, nullable: false, native }]),
  );
  expect(plan!.table.columns).toEqual([
    { name: "id", type: expected, nullable: false, native: keepsNative ? native : undefined },
  ]);
});
