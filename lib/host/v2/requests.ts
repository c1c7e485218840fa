// The hooks that each model request passes through in OpenCode 2. Titles have a hook of their own, and are left alone.

import { HISTORY_MS, within } from "../../common/async.ts"
import { traceOf } from "../../common/errors.ts"
import { setNewest } from "../../common/recent.ts"
import type { StepEdit } from "../../pruning/edits.ts"
import type { ModelRequest } from "../../session/requests.ts"
import { namesToHide, noteRemoved } from "../other-plugins.ts"
import { createPrunerWatch, type ResultSizes } from "../pruner-watch.ts"
import { joined } from "../stored.ts"
import { type HostRequest, modelName, type StoredMessage } from "./api.ts"
import { applyEdits } from "./apply-edits.ts"
import { withFittedCheckpoint } from "./checkpoint.ts"
import { isNote, readMessages } from "./messages.ts"
import { createReadiness } from "./readiness.ts"
import { asReceived, receivedCalls, sizesOf } from "./received.ts"
import { answersOnlyNotes } from "./screen.ts"
import type { ContextV2 } from "./setup.ts"

/** What was done to a request. `edits` are by message id, and `usable` is there where it starts with a compaction. */
type Changes = { edits: ReadonlyMap<string, StepEdit>; withheld: readonly string[]; usable?: number }

const SESSIONS_REMEMBERED = 16

export async function hookRequests(context: ContextV2): Promise<void> {
  const { api, engine, tools, turns, others } = context
  const watch = createPrunerWatch(engine, others)
  const getReady = createReadiness(context)
  /** A pruned history can be several times the window, so a request whose history cannot be read gets these again. */
  const lastChanges = new Map<string, Changes>()

  async function apply(request: HostRequest, { edits, withheld, usable }: Changes): Promise<void> {
    const { sessionID, agent, system } = request
    if (edits.size > 0) request.messages = applyEdits(request.messages, edits)
    if (usable) request.messages = withFittedCheckpoint(request.messages, usable)
    for (const name of namesToHide(tools, withheld, others)) delete request.tools[name]
    const note = await engine.note(sessionID, agent)
    // As part of the last entry, the note needs no cache mark of its own.
    if (note) system.push({ ...system.at(-1), type: "text", text: joined(system.pop()?.text, note) })
  }

  async function readHistory({ sessionID }: HostRequest): Promise<StoredMessage[] | undefined> {
    try {
      return [...(await within(HISTORY_MS, "reading the history", api.session.context({ sessionID })))]
    } catch (error) {
      engine.log.error(
        "host",
        `the history could not be read, so the request is edited like the last: ${traceOf(error)}`,
      )
      return undefined
    }
  }

  async function edit(request: HostRequest, stored: StoredMessage[], purpose: ModelRequest["purpose"]): Promise<void> {
    const { sessionID, agent } = request
    const messages = readMessages(stored, api.location.directory)
    const received = others.names.length > 0 ? receivedCalls(request, messages) : undefined
    if (received) for (const [id, message] of messages) messages.set(id, asReceived(id, message, received))
    const { edits, withheld, usable } = await engine.prune({
      purpose,
      sessionID,
      agent,
      model: modelName(request.model),
      messages: [...messages.values()],
    })
    const byID = new Map<string, StepEdit>(stored.filter(isNote).map(({ id }) => [id, "drop"]))
    for (const [position, id] of [...messages.keys()].entries()) if (edits[position]) byID.set(id, edits[position])
    const changes = { edits: byID, withheld, usable: stored[0]?.type === "compaction" ? usable : undefined }
    if (purpose === "step") setNewest(lastChanges, sessionID, changes, SESSIONS_REMEMBERED)
    await apply(request, changes)
    if (received && purpose === "step") {
      const measure = (): ResultSizes => sizesOf(receivedCalls(request, messages))
      watch.passed(sessionID, { epoch: stored[0]?.id, received: sizesOf(received), passedOn: measure(), measure })
    }
  }

  async function step(request: HostRequest, stored: StoredMessage[]): Promise<void> {
    const { sessionID } = request
    turns.began(sessionID)
    if (answersOnlyNotes(stored)) return void (await api.session.interrupt({ sessionID }))
    await getReady(sessionID, stored[0])
    if (others.names.length > 0) noteRemoved(others, sessionID, tools, (name) => !request.tools[name])
    await edit(request, stored, "step")
  }

  /** A summary or a side question is the last request and one more message, so with the same cuts it shares the cache. */
  const aside = (request: HostRequest, stored: StoredMessage[]): Promise<void> => edit(request, stored, "aside")

  await api.session.hook("model.request", ({ sessionID, kind }) => {
    if (kind === "primary") watch.sending(sessionID)
  })
  for (const [name, handle] of [
    ["context", step],
    ["compaction", aside],
    ["generate", aside],
  ] as const) {
    await api.session.hook(name, async (request) => {
      try {
        const stored = await readHistory(request)
        const last = lastChanges.get(request.sessionID)
        if (stored) await handle(request, stored)
        else if (last) await apply(request, last)
      } catch (error) {
        // The host would end the user's turn on it.
        engine.log.error("host", `${name} failed: ${traceOf(error)}`)
      }
    })
  }
}
