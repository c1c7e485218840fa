// OpenCode 1's client, the shapes that its server really sends (its plugin types lag behind), and common queries.

import type { PluginInput } from "@opencode-ai/plugin"
import type { Message, Part, Session, SessionStatus } from "@opencode-ai/sdk/v2"

export type Client = PluginInput["client"]

export type HostMessage = { info: Message; parts: Part[] }

class HostCallError extends Error {
  override name = "HostCallError"
}

/** The client reports a failure in its result instead of rejecting. */
export async function dataOf<Data>(call: Promise<{ data?: unknown; error?: unknown }>): Promise<Data> {
  const { data, error } = await call
  if (error || data === undefined || data === null) throw new HostCallError(JSON.stringify(error ?? "no answer"))
  return data as Data
}

type RawRequest = (request: { url: string; body?: object }) => Promise<{ data?: unknown; error?: unknown }>

/** Reaches the routes for which the plugin's client has no method. */
export const rawClient = (client: Client): Record<"delete" | "patch", RawRequest> =>
  (client as unknown as { _client: ReturnType<typeof rawClient> })._client

export const sessionOf = (client: Client, id: string): Promise<Session> => dataOf(client.session.get({ path: { id } }))

export const messagesOf = (client: Client, id: string): Promise<HostMessage[]> =>
  dataOf(client.session.messages({ path: { id } }))

/** A session's children, and which sessions this process is running. */
export async function familyOf(
  client: Client,
  id: string,
): Promise<{ children: Session[]; isBusy(session: Session): boolean }> {
  const [children, statuses] = await Promise.all([
    dataOf<Session[]>(client.session.children({ path: { id } })),
    dataOf<Record<string, SessionStatus>>(client.session.status()),
  ])
  return { children, isBusy: (session) => (statuses[session.id]?.type ?? "idle") !== "idle" }
}
