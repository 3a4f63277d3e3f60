// Starts VS Code as code-server, opens the current folder in Chromium, and sends one chat prompt.
// Usage: node vscode_chat.js CHROMIUM ITS_PATH USER_DATA_DIR PROMPT
const assert = require("node:assert");
const { spawn } = require("node:child_process");
const { globSync, readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { chromium } = require("playwright-core");

const [executablePath, browserPath, userData, prompt] = process.argv.slice(2);
const PATIENCE = 200_000;
const started = Date.now();
const step = (text) => console.log(`${((Date.now() - started) / 1000).toFixed(0)} s: ${text}`);

async function startServer() {
  const flags = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
  const server = spawn(
    process.execPath,
    [require.resolve("code-server"), "--auth=none", "--bind-addr=127.0.0.1:0", ...flags, "--user-data-dir", userData],
    { detached: true, stdio: ["ignore", "pipe", "inherit"] },
  );
  process.on("exit", () => process.kill(-server.pid, "SIGKILL"));
  return new Promise((resolve, reject) => {
    server.on("exit", () => reject(new Error("code-server has stopped")));
    createInterface(server.stdout).on("line", (line) => {
      const address = line.match(/listening on (http:\S+)/);
      if (address) resolve(address[1]);
    });
  });
}

// Repeats an action until it succeeds. The window takes no input for a while after it is drawn.
async function retry(action) {
  for (const deadline = Date.now() + PATIENCE; ; await sleep(500)) {
    try {
      return await action({ timeout: 10_000 });
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

// How many times the chat extension has started. This line is among the last that it logs then.
function activations() {
  const logs = globSync(`${userData}/logs/*/exthost*/GitHub.copilot-chat/*.log`);
  return logs.filter((log) => readFileSync(log, "utf8").includes("MCP server started")).length;
}

async function chat(page, address) {
  const input = page.locator(".interactive-input-part");
  const ourModel = input.getByText("mock", { exact: true });
  await page.goto(`${address}?folder=${encodeURIComponent(process.cwd())}`);
  await input.waitFor();
  step("the window is open");

  // Without an account, the chat extension is off until the list of models has been opened.
  await retry(async (briefly) => {
    if (await ourModel.isVisible()) return;
    await page.keyboard.press("Escape");
    await input.getByText("Auto", { exact: true }).click(briefly);
    await page.getByText("Manage Models...").click(briefly);
    await ourModel.waitFor({ timeout: 60_000 });
  });
  await retry(() => assert(activations() > 0));
  step("the model is offered");

  const earlier = activations();
  await page.reload();
  await ourModel.waitFor();
  await retry(() => assert(activations() > earlier));
  step("the chat extension has started again");

  // This only lists the servers. VS Code starts them itself, with the first prompt.
  await retry(async (briefly) => {
    await page.keyboard.press("Escape");
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(">MCP: List Servers", briefly);
    await page.locator(".quick-input-list").getByText("MCP: List Servers").first().click(briefly);
    await page.locator(".quick-input-list").getByText("agentmem", { exact: true }).waitFor(briefly);
  });
  await page.keyboard.press("Escape");
  step("the server is listed");

  await retry(async (briefly) => {
    await page.keyboard.press("Escape");
    await input.locator(".monaco-editor").click(briefly);
  });
  await page.keyboard.insertText(prompt);
  await page.keyboard.press("Enter");
  await page.locator(".interactive-response").getByText("done", { exact: true }).waitFor();
  step("answered");
}

(async () => {
  const address = await startServer();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-background-networking"],
    env: { ...process.env, PATH: browserPath }, // Debian starts it with a shell script
  });
  const page = await browser.newPage({ viewport: { width: 1300, height: 800 } });
  page.setDefaultTimeout(PATIENCE);
  try {
    await chat(page, address);
  } finally {
    await page.screenshot({ path: `${process.env.HOME}/last.png` });
    await browser.close();
  }
})().then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
