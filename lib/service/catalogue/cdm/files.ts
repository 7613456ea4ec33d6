import type { LinkOptions } from "../../../job/link-schema.ts";
import { hostAndPort, login, type CdmLink, type Context, type Counterpart, type End } from "./end.ts";
import type { Settings } from "./settings.ts";

const FORMATS = { BINARY_FILE: "binary", CSV_FILE: "csv", JSON_FILE: "json", PARQUET_FILE: "parquet" };
const KEY = "set CDM_DEK to it";

function server(scheme: string): Counterpart {
  return {
    standIn: `${scheme}://user@host.invalid`,
    link: (settings, variable) => login(scheme, hostAndPort(settings, "server"), settings, variable),
    source,
    destination,
  };
}

export const ftp = server("ftp");
export const sftp = server("sftp");

export const hdfs: Counterpart = {
  standIn: "webhdfs://host.invalid",
  link(settings) {
    const host = /^\w+:\/\/([^:/]+)/.exec(settings.text("uri") ?? "")?.[1] ?? settings.text("host");
    settings.leave("uri", "the link has WebHDFS's usual port, 9870, in place of its own");
    const user = settings.text("user");
    return host === undefined
      ? undefined
      : { url: `webhdfs://${user ? `${encodeURIComponent(user)}@` : ""}${host}:9870` };
  },
  source,
  destination,
};

export const obs: Counterpart = {
  link(settings, variable) {
    settings.pass("storageType");
    settings.leave("accessKey", `set ${variable}_ACCESS_KEY`);
    settings.leave("securityKey", `set ${variable}_SECRET_KEY`);
    return {
      url: "s3://",
      endpoint: `https://${hostAndPort(settings, "server")}`,
      accessKeyId: `\${env:${variable}_ACCESS_KEY}`,
      secretAccessKey: `\${env:${variable}_SECRET_KEY}`,
    };
  },
  source: (context) => withBucket(source(context), context),
  destination: (context) => withBucket(destination(context), context),
};

export function bucketLink({ options }: CdmLink, bucket: string | undefined): LinkOptions {
  return { ...options, url: `s3://${bucket ?? ""}` };
}

function withBucket(end: End, { settings, link, notes }: Context): End {
  if (!link.options) notes.push(`The file lacks the link ${link.name}, so its bucket is taken for one on S3.`);
  return { ...end, options: { link: bucketLink(link, settings.text("bucketName")), ...end.options } };
}

export const http: Counterpart = {
  link: () => ({ url: "https://" }),
  source(context) {
    const end = source(context);
    const written = [end.options.path ?? []].flat() as string[];
    const urls = written.map((url) => url.replace(/\?.*/s, ""));
    if (written.some((url) => url.includes("?"))) {
      context.notes.push("A URL's query is not carried, since it may be secret. Give the link parameters or a query.");
    }
    const [origin] = /^https?:\/\/[^/]*\//.exec(urls[0] ?? "") ?? [""];
    if (urls.some((url) => !url.startsWith(origin)))
      context.settings.leave("inputDirectory", "only the first host's files are taken");
    const path = urls.filter((url) => url.startsWith(origin)).map((url) => url.slice(origin.length).replace(/\/$/, ""));
    const link = { url: origin, tls: origin.startsWith("http:") ? "off" : undefined };
    return { ...end, options: { ...end.options, link, path: path.length > 1 ? path : path[0] } };
  },
};

/** CDM asks the store whether a path is a folder. Here only its last name can tell. */
function pathOf(written: string): string {
  const path = written.replace(/^\/+/, "");
  return path === "" || /\/$|\.[^/]*$/.test(path.replace(/\$\{[^}]*\}/g, "x")) ? path : `${path}/`;
}

export function folderOf(written = ""): string {
  return written.replace(/^\/+/, "").replace(/(?<=[^/])$/, "/");
}

function source({ settings }: Context): End {
  const paths = settings.list("inputDirectory", settings.text("fileSeparator") ?? "|")?.map(pathOf);
  const format = settings.among("inputFormat", FORMATS);
  const packing = settings.among(
    "fromCompression",
    format === "binary" ? { GZIP: "gzip", ZIP: "zip", TARGZ: "tar.gz" } : { GZIP: "gzip" },
  );
  settings.among("compressedFileSuffix", { "*": true });
  settings.pass("splitType");
  const columns =
    format === "csv" ? settings.list("columnList")?.map((name) => name.replace(/^\d+$/, "column_$&")) : undefined;
  const decrypts = settings.among("decryption", { "AES-256-GCM": true });
  if (decrypts) settings.leave("dek", KEY);
  const options = {
    path: paths?.length === 1 ? paths[0] : paths,
    format,
    [format === "binary" ? "unpack" : "compression"]: packing,
    csv: format === "csv" ? csvReading(settings, columns) : undefined,
    json: format === "json" ? jsonReading(settings) : undefined,
    ...filters(settings),
    startMarker: settings.flag("useMarkerFile")
      ? { name: settings.text("markerFile"), wait: settings.number("waitTime") }
      : settings.pass("markerFile", "waitTime"),
    md5Suffix: settings.text("md5FileSuffix"),
    snapshot: settings.flag("createSnapshot") || undefined,
    decrypt: decrypts && { key: "${env:CDM_DEK}", iv: settings.text("iv") },
  };
  return { options, columns };
}

function csvReading(settings: Settings, columns: string[] | undefined): object {
  const hasHeader = settings.flag("firstRowAsHeader");
  const [delimiter, quoted] = [settings.text("fieldSeparator") ?? ",", settings.flag("quoteChar")];
  const pattern = settings.text("regex");
  return {
    ...(settings.flag("regexSeparator")
      ? { pattern }
      : { delimiter: unescaped(delimiter), quote: quoted ? undefined : "" }),
    lineSeparator: unescaped(settings.text("lineSeparator")),
    // CDM numbers the columns even where a header names them.
    ...(hasHeader && columns?.[0]?.startsWith("column_") ? { header: false, skipLines: 1 } : { header: hasHeader }),
    encoding: encodingOf(settings),
  };
}

function jsonReading(settings: Settings): object {
  settings.pass("jsonType");
  return { node: settings.text("jsonReferenceNode"), encoding: encodingOf(settings) };
}

function filters(settings: Settings): object {
  const type = settings.among("filterType", { WILDCARD: "names", TIME: "time" });
  const byName = settings.flag("useWildCard") || type === "names";
  const byTime = settings.flag("useTimeFilter") || type === "time";
  // A macro's own commas separate nothing.
  const patterns = (key: string): string[] | undefined =>
    settings.text(key)?.match(/(\$\{[^}]*\}|[^,])+/g) ?? undefined;
  return {
    ...(byName && { files: patterns("fileFilter"), folders: patterns("pathFilter") }),
    ...(byTime && { modified: { from: settings.text("startTime"), before: settings.text("endTime") } }),
  };
}

function destination({ settings }: Context): End {
  const format = settings.among("outputFormat", FORMATS);
  const isCopy = format === "binary";
  // Files always stay hidden until they are whole, and are always checked.
  settings.pass("writeToTempFile", "validateMD5", "columnList");
  const appends = settings.flag("appendMode") && !isCopy;
  const encryption = settings.among("encryption", { KMS: "kms", "AES-256-GCM": "aes" });
  if (encryption === "aes") settings.leave("dek", `${KEY}. Each file gets an IV of its own, so CDM cannot decrypt it`);
  const megabytes = settings.number("writeFileSize");
  const records = settings.flag("recordMD5Result") ? settings.text("recordMD5Directory") : undefined;
  const copies = settings.among("copyContentType", { true: true, false: false });
  const options = {
    path: folderOf(settings.text("outputDirectory")),
    format,
    compression: settings.among("compression", {
      GZIP: "gzip",
      SNAPPY: "snappy",
      LZ4: "lz4",
      BZIP2: "bzip2",
      DEFLATE: "deflate",
    }),
    csv: format === "csv" ? csvWriting(settings) : undefined,
    duplicates: settings.among("duplicateFileOpType", {
      REPLACE: appends ? "append" : "replace",
      ABANDON: "abandon",
      ...(isCopy && { SKIP: "skip" }),
    }),
    successMarker: settings.text("markerFile"),
    fileName: isCopy ? undefined : settings.text("filePrefix"),
    fileSize: megabytes ? `${megabytes}MB` : undefined,
    md5Records: records && { path: folderOf(records) },
    kmsKey: encryption === "kms" ? settings.text("kmsID") : undefined,
    encrypt: encryption === "aes" ? { key: "${env:CDM_DEK}" } : undefined,
    copyContentType: isCopy ? copies : undefined,
    flatten: (isCopy && settings.flag("useCustomDirectory")) || undefined,
  };
  return { options };
}

function csvWriting(settings: Settings): object {
  return {
    delimiter: unescaped(settings.text("fieldSeparator")),
    lineSeparator: unescaped(settings.text("lineSeparator")) ?? "\r\n",
    quoting: settings.flag("quoteChar") ? undefined : "none",
    header: settings.flag("firstRowAsHeader"),
    encoding: encodingOf(settings),
  };
}

function encodingOf(settings: Settings): string | undefined {
  return settings.among("encodeType", { "UTF-8": undefined, GBK: "gbk" });
}

function unescaped<Text extends string | undefined>(separator: Text): Text {
  return separator?.replace(
    /\\([trn])/g,
    (_, letter: "t" | "r" | "n") => ({ t: "\t", r: "\r", n: "\n" })[letter],
  ) as Text;
}
