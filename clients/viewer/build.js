// Bundles the viewer into the files that the binary embeds. With --check, compares instead.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const assets = join(here, "../../src/web/assets");

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: {
    viewer: "src/main.tsx",
    index: "src/index.html",
    icon: "src/icon.svg",
  },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: assets,
  bundle: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  minify: true,
  legalComments: "none",
  banner: { js: "// Built from clients/viewer. Bundled packages and their licences: licenses.txt" },
  metafile: true,
  write: false,
});

/** The licence of every package that has code in the bundle. */
function licenses() {
  const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const names = bundled.flatMap(
    (path) => /^node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [],
  );
  const texts = [...new Set(names)].sort().map((name) => {
    const folder = join(here, "node_modules", name);
    const file = readdirSync(folder)
      .sort()
      .find((entry) => /^licen[cs]e/i.test(entry));
    return `# ${name}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
  return texts.join("\n");
}

const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
files.set("licenses.txt", licenses());

mkdirSync(assets, { recursive: true });
for (const [name, text] of files) {
  const path = join(assets, name);
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`src/web/assets/${name} is stale: run \`npm run build\` in clients/viewer`);
    process.exitCode = 1;
  }
}
