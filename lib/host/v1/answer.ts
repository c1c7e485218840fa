// Answers a command in OpenCode 1 without calling the model, and without disturbing the session.

import { fitted } from "../toast.ts"
import { type Client, familyOf, sessionOf } from "./client.ts"
import { addNote, notePart, postOpeningNote, showToast } from "./notes.ts"

const RESPONSE = "~effect/http/HttpServerResponse"

/**
 * Only a throw keeps the host from calling the model. It takes one of this shape for its own HTTP response, so that
 * the command succeeds and nothing is logged.
 */
export function answered(text: string): Error {
  const body = new TextEncoder().encode(JSON.stringify({ parts: [notePart(text)] }))
  const contentType = "application/json"
  return Object.assign(new Error("Secateur has answered the command."), {
    [RESPONSE]: RESPONSE,
    "~effect/ErrorReporter/ignore": true,
    status: 200,
    headers: { "content-type": contentType },
    cookies: { cookies: {} },
    body: { _tag: "Uint8Array", body, contentType, contentLength: body.length },
  })
}

/** Under `opencode run` the plugin shares the process's output. */
const isHeadless = (): boolean => process.argv.slice(2).find((word) => !word.startsWith("-")) === "run"

/** Shows the text in whichever client sent the command. */
export async function deliver(client: Client, id: string, text: string): Promise<void> {
  const [session, { children, isBusy }] = await Promise.all([sessionOf(client, id), familyOf(client, id)])
  if (isHeadless()) process.stdout.write(`${text}\n`)
  else {
    // A message would cause another model call in a running turn, and would make a pending undo permanent.
    const isQuiet = !isBusy(session) && !session.revert
    const noted = await addNote(client, session, text, "answer")
      .then((added) => added || (isQuiet && postOpeningNote(client, session, text)))
      .catch(() => false)
    if (!noted || !isQuiet) await showToast(client, fitted(text, noted ? "The rest is in the chat." : ""))
  }
  // `opencode run` and the web app wait for the session to turn idle. An abort announces that, but it would also stop
  // a running turn or a background sub-agent.
  if (![session, ...children].some(isBusy)) await client.session.abort({ path: { id } })
}
