// One `opencode serve` process of OpenCode 2.x, with its API and its event stream.
import { randomUUID } from "node:crypto"
import { binaryOf, launch, type Running } from "../process.ts"
import type { Sandbox } from "../sandbox.ts"
import { API_HEADERS, connected, followEvents, SERVE } from "../serve.ts"
import { until } from "../until.ts"

export interface ServerEvent {
  type: string
  location?: { directory: string }
  data: Record<string, unknown>
}

export interface Server extends Running {
  url: string
  /** The path starts after `/api`. Most replies hold their result in `data`. */
  api<Result>(directory: string, method: string, path: string, body?: object): Promise<Result>
  /** Resolves once every event announced up to now has been received. */
  drain(): Promise<void>
}

const PASSWORD = "scripted"
const authorization = `Basic ${btoa(`opencode:${PASSWORD}`)}`

export const terminalCommand = (args: string[]): string[] => [
  "env",
  `OPENCODE_PASSWORD=${PASSWORD}`,
  "OPENCODE_DISABLE_FREE_MODELS=1",
  binaryOf("@opencode/cli"),
  ...args,
]

export function launchOpenCode(args: string[], sandbox: Sandbox, cwd: string): Running {
  const env = { ...sandbox.env, OPENCODE_PASSWORD: PASSWORD, OPENCODE_DISABLE_FREE_MODELS: "1" }
  return launch(binaryOf("@opencode/cli"), args, { ...sandbox, env }, cwd)
}

export const serve = (sandbox: Sandbox, received: ServerEvent[]): Promise<Server> =>
  connected(launchOpenCode(SERVE, sandbox, sandbox.home), async (url) => {
    const api = apiAt(url)
    await followEvents<ServerEvent>(`${url}/api/event`, { authorization }, (event) =>
      received.push({ ...event, data: event.data ?? {} }),
    )
    const { home } = sandbox
    // Sessions of 1.x are copied over in the background.
    await until(
      async () => (await api<{ status: string }>(home, "GET", "/experimental/migration/v1")).status !== "running",
      "OpenCode to migrate its sessions",
    )
    const marker = await api<{ data: { id: string } }>(home, "POST", "/session", { location: { directory: home } })
    // Events come in order, so once the renaming of a spare session is back, so is everything before it.
    const drain = async (): Promise<void> => {
      const title = randomUUID()
      await api(home, "PATCH", `/session/${marker.data.id}`, { title })
      await until(() => received.findLast((event) => event.data.title === title), "the host's events")
    }
    return { api, drain }
  })

function apiAt(url: string): Server["api"] {
  return async (directory, method, path, body) => {
    const response = await fetch(`${url}/api${path}`, {
      method,
      headers: { ...API_HEADERS, authorization, "x-opencode-directory": encodeURIComponent(directory) },
      body: body && JSON.stringify(body),
    })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`)
    return text === "" ? undefined : JSON.parse(text)
  }
}
