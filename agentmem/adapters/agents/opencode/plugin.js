// __MARK__
// OpenCode has no command hooks, so this passes its events to `agentmem hook opencode`.
// Export nothing else: OpenCode would skip the file.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"

const PROGRAM = __PROGRAM__
const BEFORE = /__BEFORE__/
const AFTER = /__AFTER__/
const COMMAND = PROGRAM.replace(/^(\$HOME|\$\{HOME\}|~)(?=\/)/, homedir)
const CANNOT_START = __CANNOT_START__

export const Agentmem = async ({ client, directory }) => {
  if (process.env.__INSIDE__) return {}
  const parents = new Map() // a subagent's session -> the session that started it
  const contexts = new Map() // session -> promise of its opening context

  // Never rejects: an exception in a hook would fail the prompt or deny the tool.
  const call = (moment, input, more = {}) =>
    new Promise((resolve, reject) => {
      const detached = moment === "turn-end" // OpenCode may exit without waiting for it
      const child = spawn(COMMAND, ["hook", "opencode", moment], {
        cwd: directory,
        detached,
        stdio: ["pipe", "pipe", "ignore"],
        windowsHide: true,
      })
      const timer = setTimeout(() => {
        child.kill()
        resolve("")
      }, __TIMEOUT__)
      timer.unref()
      let printed = ""
      child.stdout?.on("data", (chunk) => (printed += chunk))
      const failed = () => moment === "session-start" && tell(CANNOT_START).catch(() => {})
      child.on("error", (error) => {
        if (existsSync(globalThis.Bun?.which(COMMAND) ?? COMMAND)) failed()
        reject(error)
      })
      child.on("close", (code) => {
        clearTimeout(timer)
        if (code > 0) failed()
        resolve(printed)
      })
      const payload = { directory, parentID: parents.get(input.sessionID), input, ...more }
      child.stdin.on("error", () => {}).end(JSON.stringify(payload))
      if (detached) child.unref()
    })
      .then((printed) => {
        const reply = JSON.parse(printed) ?? {}
        if (reply.notice) tell(reply.notice).catch(() => {})
        return reply
      })
      .catch(() => ({}))

  const tell = async (message) => client.tui.showToast({ body: { message, variant: "warning" } })

  const open = (sessionID, source = "startup") => {
    if (!contexts.has(sessionID) || source === "compact") {
      const moment = parents.has(sessionID) ? "subagent-start" : "session-start"
      contexts.set(sessionID, call(moment, { sessionID }, { source }))
    }
    return contexts.get(sessionID)
  }

  return {
    // The system prompt is built afresh for every request.
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const { context } = sessionID ? await open(sessionID) : {}
      if (context) output.system.push(context)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (parents.has(sessionID) || !parts?.length) return
      await open(sessionID)
      const typed = parts.filter((part) => part.type === "text")
      const { context } = await call("prompt", { sessionID }, { output: { parts: typed } })
      if (!context) return
      const id = `${parts.at(-1).id}m`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true })
    },
    "tool.execute.before": async (input, { args }) => {
      if (!BEFORE.test(input.tool)) return
      const { deny } = await call("pre-tool", input, { output: { args } })
      if (deny) throw new Error(deny)
    },
    "tool.execute.after": async (input, output) => {
      if (!AFTER.test(input.tool) || !output) return
      const exit = output.metadata?.exit // only a command has one
      const result = exit === undefined ? {} : { output: output.output, metadata: { exit } }
      const { context } = await call("post-tool", input, { output: result })
      if (!context) return
      if (typeof output.output === "string") output.output += `\n\n${context}`
      else output.content?.push?.({ type: "text", text: context }) // an MCP tool
    },
    event: async ({ event }) => {
      const { sessionID, info } = event.properties ?? {}
      if (event.type === "session.created" && info?.parentID) parents.set(info.id, info.parentID)
      if (event.type === "session.compacted") open(sessionID, "compact")
      if (event.type === "session.idle" && !parents.has(sessionID)) call("turn-end", { sessionID })
    },
    dispose: async () => {
      const sessions = [...contexts.keys()].filter((sessionID) => !parents.has(sessionID))
      await Promise.all(sessions.map((sessionID) => call("session-end", { sessionID })))
    },
  }
}
