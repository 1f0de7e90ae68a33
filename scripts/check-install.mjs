// Proves that the bin works outside the checkout, installed from `npm pack` and from a git URL.
import assert from "node:assert/strict";
import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const STEP_TIMEOUT_MS = 5 * 60_000;
const ANSWER = /Order 1042 \(Leather bridle\) is shipped/;
const SCANNED = /Receipt for order 1042 Leather bridle/;

const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "arreio-install-"));
/** None of the caller's settings: the installed server must not reach their database or their model. */
const bare = { env: { PATH: process.env.PATH, PORT: "0" }, encoding: "utf8", timeout: STEP_TIMEOUT_MS };

function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe", timeout: STEP_TIMEOUT_MS });
}

/** The working tree as a fresh clone would have it, with nothing installed or built. */
function copySource() {
  const source = join(scratch, "source");
  const files = run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(source, file));
  run(source, "git", "init");
  run(source, "git", "add", ".");
  const author = ["user.name=check", "user.email=check@example.com", "commit.gpgsign=false"];
  run(source, "git", ...author.flatMap((setting) => ["-c", setting]), "commit", "--no-verify", "-m", "Copy");
  return source;
}

function install(name, from) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true }');
  run(project, "npm", "install", "--no-audit", "--no-fund", from);
  return project;
}

async function exercise(project) {
  const bin = join(project, "node_modules/.bin/arreio");
  const options = { ...bare, cwd: project };
  assert.equal(execFileSync(bin, ["--version"], options).trim(), version);
  assert.match(execFileSync(bin, ["check", "node_modules/arreio/examples/support/arreio.yaml"], options), /is valid/);

  const imported = `const { createServer, defineTool } = await import("arreio"); console.log(typeof createServer, typeof defineTool)`;
  assert.equal(execFileSync(process.execPath, ["--input-type=module", "-e", imported], options), "function function\n");
  for (const name of ["index.d.ts", "client.d.ts", "quickjs.js", "quickjs.wasm", "vm-agent.py", "vm-image.sh"])
    assert.ok(existsSync(join(project, "node_modules/arreio/dist", name)), name);

  const server = spawn(bin, ["dev"], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  try {
    let welcome = "";
    for await (const line of createInterface(server.stdout)) {
      welcome += `${line}\n`;
      if (line.startsWith("Ctrl-C")) break;
    }
    const printed = (pattern, text) => pattern.exec(text)?.[0] ?? assert.fail(`No ${pattern} in:\n${welcome}`);
    const support = printed(/^Tenant support$.*/ms, welcome);
    assert.match(execSync(printed(/curl .*/, support), options), ANSWER);
    const chat = (input) => execSync(printed(/ARREIO_URL=.*/, support), { ...options, input, stdio: "pipe" });
    assert.match(chat("Order 1042?"), ANSWER);
    const asked = `import { Arreio } from "arreio/client";
      const arreio = new Arreio({ url: process.argv[1], key: process.argv[2], user: "ana" });
      const session = await arreio.sessions.create({ agent: "support" });
      for await (const event of arreio.runs.stream(session.id, { input: "Order 1042?" }))
        if (event.type === "run.ended") console.log(event.output);`;
    const access = [printed(/http:\S+/, welcome), printed(/(?<=ARREIO_KEY=)\S+/, support)];
    assert.match(execFileSync(process.execPath, ["--input-type=module", "-e", asked, ...access], options), ANSWER);
    const page = await (await fetch(printed(/http\S+\/console\//, welcome))).text();
    assert.equal((await fetch(access[0] + printed(/\/console\/assets\/\S+\.js/, page))).status, 200);
    // A scan needs the converter's process, each of its native libraries, and the languages for OCR.
    assert.match(chat("/attach node_modules/arreio/examples/support/receipt.pdf"), SCANNED);
    // A chart needs the SQL parser's thread, the example's database and Chart.js.
    const analyst = printed(/export .*/, printed(/^Tenant analyst$.*/ms, welcome));
    const charted = execSync(`${analyst}; echo Chart sales. | arreio chat analyst --user ana`, {
      ...options,
      stdio: "pipe",
    });
    const link = printed(/http\S+/, charted);
    const frame = printed(/(?<=data-frame=")[^"]+/, await (await fetch(link)).text());
    assert.match(await (await fetch(new URL(frame, link))).text(), /Chart\.js/);
    const docs = printed(/http\S+\/docs/, welcome);
    for (const url of [docs, `${docs}/static/swagger-ui-bundle.js`]) {
      const response = await fetch(url);
      assert.equal(response.status, 200, url);
      await response.arrayBuffer();
    }
  } finally {
    server.kill();
    await exited;
  }
  assert.equal(server.exitCode, 0);
}

try {
  const source = copySource();
  run(source, "npm", "pack", "--pack-destination", scratch);
  const tarball = readdirSync(scratch).find((name) => name.endsWith(".tgz"));
  const projects = {
    "npm pack": install("from-pack", join(scratch, tarball)),
    "a git URL": install("from-git", `git+${pathToFileURL(source)}`),
  };
  // So that nothing installed can lean on it.
  rmSync(source, { recursive: true });
  for (const [how, project] of Object.entries(projects)) {
    await exercise(project);
    console.log(
      `Installed from ${how}, the bin serves the examples, answers the client, reads a scan and draws a chart.`,
    );
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
