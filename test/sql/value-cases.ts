/** A value and where it is sent. It must arrive as `gives`, or the run must fail naming its column. */
export interface ValueCase {
  type: string;
  /** SQL for each value. */
  values: string[];
  /** The type of an existing column. Without it, the table is new. */
  into?: string;
  /** The destination's text for each value; by default, the source's own. `false`: each value is refused. */
  gives?: (string | null)[] | false;
  /** What to select in place of the column, at the destination. */
  show?: string;
}

const refused = (type: string, into: string | undefined, ...values: string[]): ValueCase => ({
  type,
  into,
  values,
  gives: false,
});
const kept = (type: string, ...values: string[]): ValueCase => ({ type, values });

const WIDE = "'11111222223333344444555556666677777.000001111122222333334444455559'";
const TINY = "'-0.000000000000000000000000000001'";
const ENUM = "enum('2','1','it''s','x,y','a\\\\b')";
const POLYGON = "ST_GeomFromText('POLYGON((0 0,3 0,0 3,0 0))')";
const ALL_BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString("hex");
const LONG_FRACTION = "0.142857142857142857142857142857142857142857";
/** The first two are neighbours, and the text of one lies so near their middle that rounding it twice gives the other. */
const FLOATS = ["7.038530691851209e-26", "7.038531308148791e-26", "16777216", "1.2345678", "3.4028234663852886e38"];
const FLOATS_WIDENED = ["7.038530691851209e-26", "7.038531308148791e-26", "16777216", "1.2345677614212036"];

const FROM_MYSQL_KEPT: ValueCase[] = [
  kept("date", "'0001-01-01'", "'0042-07-19'", "'1582-10-10'", "'9999-12-31'"),
  kept("datetime", "'2022-03-13 02:30:00'"),
  kept("datetime(6)", "'2021-12-31 23:59:59.999999'", "'1969-12-31 23:59:59.000001'"),
  kept("time", "'100:00:01'", "'-00:30:00'"),
  kept("int unsigned", "4294967295"),
  kept("bigint unsigned", "9007199254740993", "18446744073709551615"),
  kept("decimal(65,30)", WIDE, TINY),
  kept("double", "0.30000000000000004", "5e-324"),
  kept("tinyint(1)", "0", "1", "7", "-1", "NULL"),
  kept(ENUM, "'1'", "'it''s'", "'x,y'", "'a\\\\b'"),
  kept("set('p q','r')", "'r,p q'", "''", "NULL"),
  kept("varchar(2)", "_utf8mb4 X'F09F9A9AF0A0AEB7'"),
  kept("varchar(9) CHARACTER SET latin1", "_latin1 X'809EE9'"),
  kept("text", "X'5C4E'", "X'0A5C2E0A'", "X'61090D20'"),
  kept("longblob", `X'${ALL_BYTES}'`, "''", "NULL"),
  kept("binary(3)", "X'01'"),
  kept("geometry", POLYGON),
  kept("datetime(3) DEFAULT CURRENT_TIMESTAMP(3)", "NULL"),
];

export const MYSQL_TO_POSTGRES: ValueCase[] = [
  ...FROM_MYSQL_KEPT,
  {
    type: "timestamp NULL",
    values: ["'2022-11-06 05:30:00'"],
    show: "extract(epoch FROM $)::int",
    gives: ["1667712600"],
  },
  { type: "bit(1)", values: ["b'0'", "b'1'"], gives: ["0", "1"] },
  { type: "bit(10)", values: ["b'101'"], gives: ["0000000101"] },
  { type: "bit(64)", values: ["0x8000000000000001"], gives: [`1${"0".repeat(62)}1`] },
  { type: "int(5) zerofill", values: ["42"], gives: ["42"] },
  { type: "float", values: FLOATS, show: "$::float8", gives: [...FLOATS_WIDENED, "3.4028234663852886e+38"] },
  { type: ENUM, values: ["'nope'"], gives: [""] },
  refused("datetime", undefined, "'0000-00-00 00:00:00'", "'2019-00-15 00:00:00'"),
  refused("time", "time", "'100:00:01'", "'-00:30:00'"),
  refused("decimal(65,30)", "numeric(18,2)", WIDE, TINY, "1.239"),
  refused("tinyint(1)", "boolean", "7", "-1"),
  refused("text", undefined, "X'610062'"),
];

export const MYSQL_TO_MYSQL: ValueCase[] = [
  ...FROM_MYSQL_KEPT,
  kept("timestamp(6) NULL", "'2022-11-06 05:30:00.000007'", "'0000-00-00 00:00:00'"),
  kept("date", "'0000-00-00'", "'2019-00-15'"),
  kept("bit(64)", "0x8000000000000001", "0"),
  kept("year", "0", "2155"),
  kept("text", "X'610062'"),
  kept("json", `'{"k": 9007199254740993}'`, "'null'", "NULL"),
  { type: "float", values: FLOATS, show: "$ * 1e0", gives: [...FLOATS_WIDENED, "3.4028234663852886e38"] },
  refused("datetime(6)", "datetime", "'2021-12-31 23:59:59.999999'"),
  refused("varchar(2)", "varchar(2) CHARACTER SET utf8mb3", "_utf8mb4 X'F09F9A9A'"),
  refused("varchar(9)", "varchar(2)", "'abc'", "'ab '"),
  refused("int", "tinyint", "128"),
];

const FROM_POSTGRES_KEPT: ValueCase[] = [
  kept("numeric", "1.5", LONG_FRACTION, "1e-25", "1e40"),
  kept("float8", "'0.30000000000000004'"),
  kept("jsonb", `'{"k":9007199254740993}'`, "'null'", "NULL", `'"12"'`),
  kept("json", `'{"a":1, "a":2.50}'`),
  kept("bytea", `'\\x${ALL_BYTES}'`, "''", "NULL", "convert_to(repeat('x', 3000000), 'UTF8')"),
  kept("uuid", "'00000000-0000-4000-8000-000000000001'"),
  kept("interval", "'1 mon -2 days 00:00:00.000001'"),
  kept("timestamp", "'2021-12-31 23:59:59.999999'"),
];

export const POSTGRES_TO_POSTGRES: ValueCase[] = [
  ...FROM_POSTGRES_KEPT,
  kept("text[]", `ARRAY['a,b',NULL,'NULL','','q"r']`, "'{}'"),
  kept("int8[]", "'{{1,2},{3,9007199254740993}}'", "'[0:1]={5,6}'"),
  kept("date", "'1850-01-01'", "'infinity'", "'0044-03-15 BC'"),
  kept("timestamptz", "'2022-11-06 05:30:00.000007+00'"),
  kept("float8", "'NaN'", "'-Infinity'", "'-0'"),
  kept("numeric", "'NaN'"),
  kept("jsonb", `'{"k":0.12345678901234567890123}'`),
  refused("numeric", "numeric(5,2)", "1.239"),
  refused("timestamp", "timestamp(0)", "'2021-12-31 23:59:59.999999'"),
  refused("text", "varchar(2)", "'ab '"),
  refused("float8", "real", "0.30000000000000004"),
  refused("numeric[]", "numeric(5,2)[]", "'{1.239}'"),
];

export const POSTGRES_TO_MYSQL: ValueCase[] = [
  ...FROM_POSTGRES_KEPT,
  { type: "boolean", values: ["true", "false"], gives: ["1", "0"] },
  { type: "timestamptz", values: ["'2022-11-06 07:30:00.000007+02'"], gives: ["2022-11-06 05:30:00.000007"] },
  {
    type: "real",
    values: FLOATS.map((text) => `'${text}'`),
    show: "$ * 1e0",
    gives: [...FLOATS_WIDENED, "3.4028234663852886e38"],
  },
  refused("date", undefined, "'infinity'", "'0044-03-15 BC'"),
  refused("float8", "double", "'NaN'", "'-Infinity'"),
  refused("numeric", "decimal(65,30)", "'NaN'", LONG_FRACTION, "1e40"),
  refused("timestamp", "datetime", "'2021-12-31 23:59:59.999999'"),
  refused("text", "char(3)", "'a '"),
];
