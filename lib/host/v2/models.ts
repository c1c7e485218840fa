// OpenCode 2's models, in the core's form.

import { type Model, modelFrom } from "../../providers/model.ts"
import { type Api, modelName } from "./api.ts"

type HostModel = Awaited<ReturnType<Api["model"]["list"]>>["data"][number]

/** What the host keeps free: a share of the window and, unless the window is small, a least size. */
const BUFFER = { share: 0.15, tokens: 16_000, fromWindow: 32_000 }

export function readModel(model: HostModel): Model {
  const { context, input } = model.limit
  const room = Math.min(input || context, context || input || 0)
  const buffer = Math.max(Math.floor(BUFFER.share * room), room >= BUFFER.fromWindow ? BUFFER.tokens : 0)
  return modelFrom({
    id: modelName(model),
    apiName: model.modelID ?? "",
    tiers: model.cost.map(({ tier, input, output, cache }) => ({
      above: tier?.size ?? 0,
      input,
      output,
      cacheRead: cache.read,
      cacheWrite: cache.write,
    })),
    window: context,
    usable: room - buffer,
    baseURL: model.settings?.baseURL,
    anthropicWire: model.package?.includes("anthropic") ?? false,
    interleaved: model.compatibility?.reasoningField !== undefined,
  })
}
