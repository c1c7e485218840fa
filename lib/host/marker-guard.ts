// Refuses a write that would put one of the session's markers into a file in place of real content.

import { Refusal } from "../common/errors.ts"
import type { Engine } from "../session/engine.ts"
import type { Args } from "../transcript/message.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import { writtenText } from "./actions.ts"

export async function guardAgainstMarkers(engine: Engine, sessionID: string, tool: string, args: Args): Promise<void> {
  const text = writtenText(tool, args)
  const marker = text === "" ? undefined : await engine.markerIn(sessionID, text)
  if (!marker) return
  const remedy = marker.canRecall
    ? `call ${nameInForce("recall", engine.host.others?.tools)} with ref "${marker.ref}", or read the file again`
    : "read the file again"
  throw new Refusal(
    `Nothing was written: the new text holds a [pruned …] marker, which stands for content that was cut from this conversation. To get the real text, ${remedy}.`,
  )
}
