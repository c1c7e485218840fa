// Shows the user a text in OpenCode 1, as a toast or as a note. A note is an ignored part of a user's message, which the
// user sees and the model does not. It is no message of its own, because `/undo` would take that for the last prompt.

import { randomBytes } from "node:crypto"
import type { AssistantMessage, Part, Session } from "@opencode-ai/sdk/v2"
import type { Notice } from "../../session/host.ts"
import { METADATA_KEY } from "../metadata.ts"
import { withoutUndone } from "../stored.ts"
import { type Toast, toastOf } from "../toast.ts"
import { type Client, dataOf, type HostMessage, messagesOf, rawClient, sessionOf } from "./client.ts"

const PLACEHOLDER_TITLE = /^New session - \d{4}-/

/** `opencode run --attach` prints only a part that has ended. */
export function notePart(text: string): object {
  const now = Date.now()
  return {
    type: "text",
    text,
    ignored: true,
    time: { start: now, end: now },
    metadata: { [METADATA_KEY]: { note: true } },
  }
}

/** Parts are ordered by id, and the host starts each with the low 48 bits of 4,096 times the time. */
function newPartID(): string {
  const clock = BigInt.asUintN(48, BigInt(Date.now()) * 4096n)
  return `prt_${clock.toString(16).padStart(12, "0")}${randomBytes(7).toString("hex")}`
}

/** Clients draw a reply's text as Markdown, and a code block keeps ours as it is. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = "`".repeat(longest + 1)
  return `${fence}\n${text}\n${fence}`
}

/**
 * Adds a note to the newest turn. False where the session has had no prompt and reply yet.
 *
 * The note is stored on the turn's prompt, since the host would send a reply's text to the model even if ignored. There
 * it would be off the screen, and the web app would not draw it. So it is first stored hidden, and then updated in the
 * name of the reply: the host leaves a stored part where it is, while open clients draw it where the update says.
 */
export async function addNote(
  client: Client,
  { id, revert }: Session,
  text: string,
  kind: "answer" | "notice",
): Promise<boolean> {
  const messages = withoutUndone(await messagesOf(client, id), ({ info }) => info.id === revert?.messageID)
  const reply = messages.findLast(({ info }) => info.role === "assistant")?.info as AssistantMessage | undefined
  if (!reply || messages.filter(isTyped).every(isNote)) return false
  const part = { ...notePart(fenced(text)), id: newPartID(), sessionID: id }
  const store = (messageID: string, changes: object): Promise<unknown> =>
    dataOf(
      rawClient(client).patch({
        url: `/session/${id}/message/${messageID}/part/${part.id}`,
        body: { ...part, messageID, ...changes },
      }),
    )
  await store(reply.parentID, { synthetic: true, time: undefined })
  await store(reply.id, kind === "notice" ? { time: undefined } : {})
  // Should another version of the host move the part after all, it must not stay where the model would get it.
  const { parts } = await dataOf<HostMessage>(client.session.message({ path: { id, messageID: reply.id } }))
  if (parts.some((each) => each.id === part.id)) await store(reply.parentID, {})
  return true
}

/** Before the first prompt a note needs a message. One that names no agent, model and variant would reset them. */
export async function postOpeningNote(client: Client, { id, agent, model }: Session, text: string): Promise<true> {
  const body = {
    noReply: true,
    agent,
    model: model && { providerID: model.providerID, modelID: model.id },
    variant: model?.variant,
    parts: [notePart(text)],
  }
  await dataOf(client.session.prompt({ path: { id }, body: body as never }))
  return true
}

const isNotePart = (part: Part): boolean => part.type === "text" && part.metadata?.[METADATA_KEY] !== undefined

export const isNote = ({ parts }: HostMessage): boolean => parts.length > 0 && parts.every(isNotePart)

/** Whether the host takes a message for one that the user typed. That of a `!` command is not. */
const isTyped = ({ info, parts }: HostMessage): boolean =>
  info.role === "user" && !parts.every((part) => part.type === "text" && part.synthetic)

/** The host titles a session only at its first user message, so notes that came before the first prompt give way. */
export async function clearOpeningNotes(client: Client, id: string): Promise<void> {
  const { title } = await sessionOf(client, id)
  if (!PLACEHOLDER_TITLE.test(title)) return
  const messages = await messagesOf(client, id)
  const typed = messages.filter(isTyped)
  if (!typed.every(isNote)) return
  for (const { info } of typed) await dataOf(rawClient(client).delete({ url: `/session/${id}/message/${info.id}` }))
}

export async function showToast(client: Client, message: string, variant?: Toast["variant"]): Promise<void> {
  await dataOf(client.tui.showToast({ body: toastOf(message, variant) }))
}

export async function showNotice(client: Client, sessionID: string, { text, style }: Notice): Promise<void> {
  if (style === "chat") await addNote(client, await sessionOf(client, sessionID), `Secateur: ${text}`, "notice")
  else await showToast(client, text)
}
