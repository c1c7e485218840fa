// OpenCode 2's models, in the core's form.

import { modelFrom } from "../../providers/listing.ts"
import type { Model } from "../../providers/model.ts"
import type { Limits } from "../stored.ts"
import { type Api, modelName } from "./api.ts"

type HostModel = Awaited<ReturnType<Api["model"]["list"]>>["data"][number]

/** What the host keeps free: a share of the window and, unless the window is small, a least size. */
const BUFFER = { share: 0.15, tokens: 16_000, fromWindow: 32_000 }

/** The size at which the host compacts. */
export function usableWindow({ context = 0, input = 0 }: Limits): number {
  const room = Math.min(input || context, context || input)
  const buffer = Math.max(Math.floor(BUFFER.share * room), room >= BUFFER.fromWindow ? BUFFER.tokens : 0)
  return room - buffer
}

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** Reads a duration such as `1h`. */
function millisecondsIn(duration = ""): number | undefined {
  const [, count, unit = ""] = /^(\d+)([a-z]+)$/.exec(duration) ?? []
  return Number(count) * (UNITS[unit] ?? 0) || undefined
}

export function readModel(model: HostModel): Model {
  return modelFrom({
    id: modelName(model),
    apiName: model.modelID ?? "",
    title: model.name,
    keepsCacheFor: millisecondsIn(model.settings?.cache?.ttl),
    tiers: model.cost.map(({ tier, input, output, cache }) => ({
      above: tier?.size ?? 0,
      input,
      output,
      cacheRead: cache.read,
      cacheWrite: cache.write,
    })),
    window: model.limit.context,
    usable: usableWindow(model.limit),
    baseURL: model.settings?.baseURL,
    anthropicWire: model.package?.includes("anthropic") ?? false,
    interleaved: model.compatibility?.reasoningField !== undefined,
  })
}
