// Usage: node client/viewer/bundle.js OUTPUT
//
// Writes the bundled viewer files into the directory of OUTPUT. OUTPUT gets one
// C++ block per file, which embeds it and calls add_page(); see
// server/transport/http/viewer_files.cc.
import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";

import { buildSync } from "esbuild";

const CONTENT_TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
};

const outputPath = resolve(process.argv[2]);
const { outputFiles, metafile } = buildSync({
  absWorkingDir: import.meta.dirname,
  entryPoints: [
    { in: "main.ts", out: "viewer" },
    "viewer.css",
    "index.html",
    "icon.svg",
    "licenses.txt",
  ],
  // The PNGs are for Leaflet's own controls, which the viewer does not use.
  loader: { ".html": "copy", ".svg": "copy", ".txt": "copy", ".png": "empty" },
  banner: {
    js: "/*! The licenses of the libraries in this file are in licenses.txt. */",
  },
  bundle: true,
  format: "esm",
  target: "es2025",
  minify: true,
  metafile: true,
  outdir: dirname(outputPath),
  write: false,
  logLevel: "warning",
});

const licenses = readFileSync(
  join(import.meta.dirname, "licenses.txt"),
  "utf8",
);
for (const input of Object.keys(metafile.inputs)) {
  const library = /node_modules\/((@[^/]+\/)?[^/]+)/.exec(input)?.[1];
  if (library && !licenses.includes(library)) {
    throw new Error(`client/viewer/licenses.txt has no notice for ${library}`);
  }
}

const rows = outputFiles.map(({ path, contents }) => {
  writeFileSync(path, contents);
  const name = basename(path);
  const url = name === "index.html" ? "/" : `/${name}`;
  // The hash makes OUTPUT change with the file, for compiler caches that do not
  // track #embed.
  return [
    `// sha256 ${hash("sha256", contents)}`,
    "{ static constexpr unsigned char kContent[] = {",
    `#embed "${name}"`,
    `}; add_page("${url}", "${CONTENT_TYPES[extname(name)]}", kContent); }\n`,
  ].join("\n");
});
writeFileSync(outputPath, rows.join(""));
