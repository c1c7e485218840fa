// An MCP server with one tool, `echo`, which a project starts from its own files.
import type { Project } from "./project.ts"
import type { Files } from "./sandbox.ts"
import { until } from "./until.ts"

const SOURCE = `
import { createInterface } from "node:readline"
const results = {
  initialize: ({ protocolVersion }) =>
    ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "echo", version: "1" } }),
  "tools/list": () =>
    ({ tools: [{ name: "echo", inputSchema: { type: "object", properties: { text: { type: "string" } } } }] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: params.arguments.text }] }),
}
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method]?.(params) ?? {} }))
}
`

export const ECHO_SERVER_FILES: Files = { "echo-server.mjs": SOURCE }

/** An entry for `mcp` in opencode.json. */
export const echoServer = { type: "local", command: [process.execPath, "echo-server.mjs"] }

/** OpenCode 2 adds a server's tools in the background, even after it calls it connected, so only a request can tell. */
export async function untilOffered(project: Project, servers: string[]): Promise<void> {
  for (const name of servers) {
    await until(async () => {
      const session = await project.session()
      await session.prompt("Hello.")
      return new RegExp(`${name}[._]echo`).test(session.lastRequest().raw)
    }, `the tool of the MCP server ${name}`)
  }
}
