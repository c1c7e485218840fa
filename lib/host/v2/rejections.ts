// Tells the engine of the requests that a provider refuses in OpenCode 2, and has the host send those again that it can cure.

import type { ProviderError } from "../../providers/rejection.ts"
import type { ContextV2 } from "./setup.ts"

type HostError = { message: string; status?: number; response?: { body: string } }

const errorOf = ({ message, status, response }: HostError): ProviderError => ({
  text: `${message}\n${response?.body ?? ""}`,
  status,
})

/** An answer on which the host builds the request anew and sends it at once. */
const askForRetry = (): Response =>
  Response.json(
    { error: { message: "The provider refused the request, so Secateur is sending a smaller one." } },
    { status: 503, headers: { "x-should-retry": "true", "retry-after-ms": "1" } },
  )

export async function hookRejections({ api, engine, turns }: ContextV2): Promise<void> {
  // The host keeps an overflow from the retry hook: it compacts, or else ends the turn. So the response is read first.
  await api.session.hook("http.response", async (exchange) => {
    const { kind, sessionID, response } = exchange
    if (response.ok || kind !== "primary") return
    const text = await response
      .clone()
      .text()
      .catch(() => "")
    if (await engine.rejected(sessionID, { text, status: response.status })) exchange.response = askForRetry()
  })
  // An error can also come in the stream of an accepted request, or over a WebSocket.
  await api.session.hook("retry", async (retry) => {
    if (await engine.rejected(retry.sessionID, errorOf(retry.error))) retry.decision = { retry: true, delay: 0 }
  })
  turns.listen(async ({ type, data, location }) => {
    const isHere = (location?.directory ?? api.location.directory) === api.location.directory
    if (type === "session.step.failed" && isHere) await engine.rejected(data.sessionID, errorOf(data.error))
  })
}
