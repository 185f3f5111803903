// Python, away from the page, so that no loop can freeze it. Its side is in_browser/worker.py.
const here = (name) => new URL(name, import.meta.url).href;

// A loop can print faster than the page can draw. Past 100 lines in a second, the last 100 wait.
let [second, printed, held] = [0, 0, []];
function flush() {
  if (held.length) postMessage({ say: held.splice(0).join(""), style: "" });
}

function say(line) {
  if (held.push(`${line.slice(0, 5000)}\n`) > 100) held.splice(0, 2, "…\n");
  if (Date.now() - second > 1000) [second, printed] = [Date.now(), 0];
  if (++printed <= 100) flush();
}

const send = (json) => (flush(), postMessage(JSON.parse(json)));

// python.bin is gzip: a line of JSON with each file's name and size, and then their bytes.
async function fetchFiles() {
  const response = await fetch(here("python.bin"));
  if (!response.ok) throw new Error(`python.bin: ${response.status}`);
  return new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).bytes();
}

function unpack(bytes, FS) {
  let at = bytes.indexOf(10) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)))) {
    FS.mkdirTree(name.slice(0, name.lastIndexOf("/")));
    FS.writeFile(name, bytes.subarray(at, (at += size)), { canOwn: true });
  }
}

let parser;
async function parseBash(command) {
  parser ??= import(here("tree-sitter.js")).then(async ({ Parser, Language }) => {
    await Parser.init({ locateFile: here });
    return new Parser().setLanguage(await Language.load(here("tree-sitter-bash.wasm")));
  });
  const bytes = (index) => new TextEncoder().encode(command.slice(0, index)).length;
  const plain = (node, field) => ({
    type: node.type,
    field,
    hasError: node.hasError,
    start: bytes(node.startIndex),
    end: bytes(node.endIndex),
    children: node.children.map((child, i) => plain(child, node.fieldNameForChild(i))),
  });
  const tree = (await parser).parse(command);
  const root = plain(tree.rootNode, null);
  tree.delete();
  return JSON.stringify(root);
}

async function start() {
  const env = {
    ONELOOP_COMMAND: "python run.py",
    TZ: Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const [python, files] = await Promise.all([
    import(here("pyodide.mjs")).then(({ loadPyodide }) =>
      loadPyodide({ env, stdout: say, stderr: say, stdin: () => null }),
    ),
    fetchFiles(),
  ]);
  unpack(files, python.FS);
  python.registerJsModule("page", { send, parseBash });
  python.runPython("import sys; sys.path[:0] = ['/course', '/packages']");
  return python.pyimport("website.in_browser.worker").handle;
}

const started = start();
onmessage = async ({ data }) => {
  try {
    const handle = await started;
    postMessage({ started: true });
    await handle.callPromising(JSON.stringify(data));
  } catch (error) {
    postMessage({ crashed: String(error) });
  }
};
