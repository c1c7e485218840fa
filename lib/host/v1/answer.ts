// Answers a command in OpenCode 1 without calling the model, and without disturbing the session.

import { fitted } from "../toast.ts"
import type { Client } from "./client.ts"
import { activityOf, holdNote, notePart, postNote, showToast, takesNote } from "./notes.ts"

const RESPONSE = "~effect/http/HttpServerResponse"
const AFTER_UNDO = "The rest needs the chat, where no undo may be pending."

/**
 * Only a throw keeps the host from calling the model. It takes one of this shape for its own HTTP response, so that
 * the command succeeds and nothing is logged.
 */
export function answered(message: object): Error {
  const body = new TextEncoder().encode(JSON.stringify(message))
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

/** Under `opencode run` there is nothing to show a toast, but the plugin shares the process's output. */
const isHeadless = (): boolean => process.argv.slice(2).find((word) => !word.startsWith("-")) === "run"

/** Shows the text, and returns it as a message for the command's HTTP response. */
export async function deliver(client: Client, id: string, text: string): Promise<object> {
  const activity = await activityOf(client, id)
  const { session, running, delegating } = activity
  // The host refuses a note in a session whose agent no longer exists.
  const posted = takesNote(activity) ? await postNote(client, session, text).catch(() => undefined) : undefined
  if (running) holdNote(id, text)
  if (!posted && isHeadless()) process.stdout.write(`${text}\n`)
  else if (!posted) await showToast(client, fitted(text, running ? undefined : AFTER_UNDO))
  // `opencode run` and the web app wait for the session to turn idle, which an abort announces.
  if (!running && !delegating) await client.session.abort({ path: { id } })
  return posted ?? { parts: [notePart(text)] }
}
