// Bundles the page into ../dist, which the crate embeds. With --check, it only says whether that is current.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: { app: "src/main.tsx" },
  outdir: "../dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  metafile: true,
  write: false,
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licences = [...new Set(folders)]
  .sort()
  .map(
    (folder) =>
      `== ${folder.replace("node_modules/", "")}\n\n${readFileSync(join(here, folder, "LICENSE"), "utf8")}`,
  );
const files = [...outputFiles, { path: join(here, "../dist/LICENSES.txt"), text: licences.join("\n") }];

for (const { path, text } of files) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date: run \`npm run build\` in ${here}`);
    process.exitCode = 1;
  }
}
