// A strict scripted model provider on loopback: it checks, records, bills and answers each request.
import { once } from "node:events"
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { text as readText } from "node:stream/consumers"
import { composeAnswer } from "./answer.ts"
import { checkBinding } from "./binding.ts"
import { passThroughCache } from "./cache.ts"
import { anthropic } from "./formats/anthropic.ts"
import type { Format } from "./formats/format.ts"
import { gemini } from "./formats/gemini.ts"
import { openaiCompatible } from "./formats/openai-compatible.ts"
import { openaiResponses } from "./formats/openai-responses.ts"
import { bindsThinking, dollarsFor, type FormatName, type Model } from "./models.ts"
import { type Piece, type Prompt, piecesOf } from "./prompt.ts"
import type { Answer, Reply, ToolCall } from "./reply.ts"
import { findRefusal, type Refusal } from "./rules.ts"
import { createScripts, type Route, type Script } from "./scripts.ts"
import { tokensOf } from "./tokens.ts"
import type { Recorded, RequestKind } from "./traffic.ts"

export interface ProviderOptions {
  models: Model[]
  /** Refusals that the test expects. They are still sent and recorded. */
  tolerate?: Refusal["rule"][]
  kindOf?: (prompt: Prompt) => RequestKind
  translateCall?: (call: ToolCall) => ToolCall
}

export interface Provider {
  /** The base URL, for every format. */
  url: string
  /** Every request in order of arrival, refused ones included. */
  requests: Recorded[]
  refusals: Refusal[]
  script(route: Route, script: Script): void
  expireCache(): void
  /** Throws if a refusal that is not tolerated has happened since the last call. */
  assertNoRefusals(): void
  close(): Promise<void>
}

const FORMATS: Record<FormatName, Format> = {
  anthropic,
  "openai-compatible": openaiCompatible,
  "openai-responses": openaiResponses,
  gemini,
}

export async function startProvider(options: ProviderOptions): Promise<Provider> {
  const { models, tolerate = [], kindOf = () => "step", translateCall = (call) => call } = options
  const requests: Recorded[] = []
  const refusals: Refusal[] = []
  const scripts = createScripts()
  const cache = new Set<string>()
  let reported = 0

  async function serve(incoming: IncomingMessage, raw: string, response: ServerResponse): Promise<void> {
    const { format, model, prompt } = parseRequest(incoming, raw, models)
    const binding = checkBinding(prompt)
    const unbound = bindsThinking(model) ? binding.unbound : []
    const dropped = new Set<Piece>(unbound.map(({ block }) => block))
    const pieces = piecesOf(prompt).filter((piece) => !dropped.has(piece))
    const tokens = pieces.reduce((sum, piece) => sum + tokensOf(piece), 0)
    const request: Recorded = {
      ...prompt,
      kind: kindOf(prompt),
      sessionId: String(incoming.headers["x-opencode-session-id"] ?? incoming.headers["x-session-id"] ?? ""),
      parentId: incoming.headers["x-parent-session-id"]?.toString(),
      raw,
      bytes: Buffer.byteLength(raw),
      tokens,
      unbound,
      usage: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0 },
      dollars: 0,
      aborted: false,
    }
    requests.push(request)
    response.once("close", () => {
      request.aborted = !response.writableEnded
    })
    const refuse = (refusal: Refusal): void => {
      request.refusal = refusal
      refusals.push({
        ...refusal,
        message: `${refusal.message} (${request.kind} request ${requests.indexOf(request)})`,
      })
      const message = refusal.rule === "context-overflow" ? format.overflow(tokens, model.context) : refusal.message
      const status = refusal.rule === "too-many-bytes" ? 413 : 400
      sendError(response, status, format.error(status, message))
    }

    const refusal = findRefusal({ prompt, model, tokens, bytes: request.bytes, unbound })
    if (refusal) return refuse(refusal)
    let reply: Reply
    try {
      reply = await scripts.replyTo(request)
    } catch (error) {
      return refuse({ rule: "script-failed", message: String(error) })
    }
    if (reply.error)
      return sendError(response, reply.error.status, format.error(reply.error.status, reply.error.message))

    const usage = passThroughCache(cache, model, pieces)
    const answer = composeAnswer({ ...reply, calls: reply.calls?.map(translateCall) }, { model, binding, usage })
    request.usage = answer.usage
    request.dollars = dollarsFor(answer.usage, model.prices)
    await stream(response, format, answer, reply)
  }

  const server = createServer(async (incoming, response) => {
    // A client that is killed while it sends has made no request.
    const raw = await readText(incoming).catch(() => undefined)
    if (raw === undefined) return
    await serve(incoming, raw, response).catch((error) => {
      refusals.push({ rule: "malformed", message: String(error) })
      if (response.headersSent) response.destroy()
      else sendError(response, 400, { error: { message: String(error) } })
    })
  })
  // Closing an idle connection races with the client's next request on it.
  server.keepAliveTimeout = 0
  await once(server.listen(0, "127.0.0.1"), "listening")

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    refusals,
    script: scripts.set,
    expireCache: () => cache.clear(),
    assertNoRefusals() {
      const unexpected = refusals.slice(reported).filter(({ rule }) => !tolerate.includes(rule))
      reported = refusals.length
      if (unexpected.length === 0) return
      throw new Error(
        `The provider refused:\n${unexpected.map(({ rule, message }) => `${rule}: ${message}`).join("\n")}`,
      )
    },
    async close() {
      server.close()
      server.closeAllConnections()
      await once(server, "close")
    },
  }
}

function parseRequest(
  incoming: IncomingMessage,
  raw: string,
  models: Model[],
): { format: Format; model: Model; prompt: Prompt } {
  const [path = ""] = (incoming.url ?? "").split("?")
  const format = Object.values(FORMATS).find((each) => each.path.test(path))
  if (!format) throw new Error(`no wire format is served at ${path}`)
  const prompt = format.parse(JSON.parse(raw), path)
  const model = models.find((each) => each.id === prompt.model && FORMATS[each.format] === format)
  if (!model) throw new Error(`no model ${prompt.model} is served at ${path}`)
  return { format, model, prompt }
}

function sendError(response: ServerResponse, status: number, body: object): void {
  // Without the header, a host waits seconds before it retries.
  response.writeHead(status, { "content-type": "application/json", "retry-after-ms": "10" }).end(JSON.stringify(body))
}

async function stream(response: ServerResponse, format: Format, answer: Answer, reply: Reply): Promise<void> {
  const { opening, closing } = format.stream(answer)
  response.writeHead(200, { "content-type": "text/event-stream" }).write(opening.join(""))
  if (reply.hang) return
  await reply.delay
  response.end(closing.join(""))
}
