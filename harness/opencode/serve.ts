// Waits for `opencode serve` of either version, and listens to its events.
import { once } from "node:events"
import { get } from "node:http"
import { createInterface } from "node:readline"
import type { Running } from "./process.ts"
import { until } from "./until.ts"

export const SERVE = ["serve", "--hostname=127.0.0.1", "--port=0", "--print-logs"]

/** A request on a kept connection fails if the host has just closed that as idle. */
export const API_HEADERS = { "content-type": "application/json", connection: "close" }

/** Gives `connect` the server's URL, and stops the server if that fails. */
export async function connected<Extra>(
  running: Running,
  connect: (url: string) => Promise<Extra>,
): Promise<Running & { url: string } & Extra> {
  try {
    const url = await until(() => {
      const { stdout, stderr } = running.output()
      if (running.ended()) throw new Error(`OpenCode ended at start-up:\n${stdout}${stderr}`)
      return /listening on (http:\S+)\s/.exec(stdout)?.[1]
    }, "OpenCode to listen")
    return { ...running, url, ...(await connect(url)) }
  } catch (error) {
    await running.stop()
    throw error
  }
}

/** Resolves once the stream is open. */
export async function followEvents<Event>(
  url: string,
  headers: Record<string, string>,
  onEvent: (event: Event) => void,
): Promise<void> {
  // The stream breaks off whenever the server stops.
  const ignore = (): void => {}
  const [stream] = await once(get(url, { headers }).on("error", ignore), "response")
  createInterface({ input: stream })
    .on("error", ignore)
    .on("line", (line) => {
      if (line.startsWith("data:")) onEvent(JSON.parse(line.slice("data:".length)))
    })
}
