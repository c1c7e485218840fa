// Shows the user a text in OpenCode 1, as a toast or as a note. A note is a stored message that the user sees and the
// model does not. OpenCode 1 takes it for one of the user's own, so it is held back while a turn is running.

import type { Part, Session } from "@opencode-ai/sdk/v2"
import type { Notice } from "../../session/host.ts"
import { METADATA_KEY } from "../metadata.ts"
import { type Toast, toastOf } from "../toast.ts"
import { type Client, dataOf, familyOf, type HostMessage, messagesOf, sessionOf } from "./client.ts"

const PLACEHOLDER_TITLE = /^New session - \d{4}-/

export type Activity = {
  session: Session
  /** A note would cause another model call. */
  running: boolean
  /** An abort would cancel a background sub-agent. */
  delegating: boolean
}

export async function activityOf(client: Client, id: string): Promise<Activity> {
  const [session, { children, isBusy }] = await Promise.all([sessionOf(client, id), familyOf(client, id)])
  return { session, running: isBusy(session), delegating: children.some(isBusy) }
}

/** Any message makes a pending undo permanent. */
export const takesNote = ({ session, running }: Activity): boolean => !running && !session.revert

/** `opencode run` prints only a part that has ended. */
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

/** A message that names no agent, model and variant would switch the session to the default ones. */
export function postNote(client: Client, { id, agent, model }: Session, text: string): Promise<HostMessage> {
  const body = {
    noReply: true,
    agent,
    model: model && { providerID: model.providerID, modelID: model.id },
    variant: model?.variant,
    parts: [notePart(text)],
  }
  return dataOf(client.session.prompt({ path: { id }, body: body as never }))
}

const isNotePart = (part: Part): boolean => part.type === "text" && part.metadata?.[METADATA_KEY] !== undefined

export const isNote = ({ parts }: HostMessage): boolean => parts.length > 0 && parts.every(isNotePart)

type RawClient = { _client: { delete(request: { url: string }): Promise<{ data?: unknown; error?: unknown }> } }

/** The host titles a session only at its first user message, so notes that came before the first prompt give way. */
export async function clearOpeningNotes(client: Client, id: string): Promise<void> {
  const { title } = await sessionOf(client, id)
  if (!PLACEHOLDER_TITLE.test(title)) return
  const messages = await messagesOf(client, id)
  const typed = messages.filter(
    ({ info, parts }) => info.role === "user" && !parts.every((part) => part.type === "text" && part.synthetic),
  )
  if (!typed.every(isNote)) return
  // The plugin's client has no method for this.
  const { _client: raw } = client as unknown as RawClient
  for (const { info } of typed) await dataOf(raw.delete({ url: `/session/${id}/message/${info.id}` }))
}

export async function showToast(client: Client, message: string, variant?: Toast["variant"]): Promise<void> {
  await dataOf(client.tui.showToast({ body: toastOf(message, variant) }))
}

/** By session, whose ids are unique across projects. */
const heldBack = new Map<string, string[]>()

export function holdNote(sessionID: string, text: string): void {
  heldBack.set(sessionID, [...(heldBack.get(sessionID) ?? []), text])
}

export const dropHeldNotes = (sessionID: string): void => void heldBack.delete(sessionID)

export async function postHeldNotes(client: Client, sessionID: string): Promise<void> {
  if (!heldBack.has(sessionID)) return
  const activity = await activityOf(client, sessionID)
  const texts = heldBack.get(sessionID)
  if (!texts || !takesNote(activity)) return
  dropHeldNotes(sessionID)
  await postNote(client, activity.session, texts.join("\n\n"))
}

/** A commit happens in a running turn, so its note waits for the end. */
export async function showNotice(client: Client, sessionID: string, { text, style }: Notice): Promise<void> {
  if (style === "chat") holdNote(sessionID, `Secateur: ${text}`)
  else await showToast(client, text)
}
