// OpenCode 1's models, in the core's form.

import type { Config, Model as HostModel, Provider } from "@opencode-ai/sdk/v2"
import { once } from "../../common/async.ts"
import { modelFrom } from "../../providers/listing.ts"
import type { Model, Tier } from "../../providers/model.ts"
import type { Limits } from "../stored.ts"
import { type Client, dataOf } from "./client.ts"

export type Models = {
  get(id: string): Promise<Model | undefined>
  /** A model that a request really used, which other plugins may have changed since it was listed. */
  record(model: HostModel): void
  /** Takes in the user's settings for compaction and for providers. */
  configure(config: Config): void
}

const MOST_OUTPUT_TOKENS = 32_000
const MOST_RESERVED_TOKENS = 20_000

const tierOf = ({ input, output, cache }: HostModel["cost"], above: number): Tier => ({
  above,
  input,
  output,
  cacheRead: cache?.read ?? 0,
  cacheWrite: cache?.write ?? 0,
})

function tiersOf(cost: HostModel["cost"] | undefined): Tier[] {
  if (!cost) return []
  const over200K = cost.experimentalOver200K ? [tierOf(cost.experimentalOver200K, 200_000)] : []
  return [tierOf(cost, 0), ...(cost.tiers?.length ? cost.tiers.map((tier) => tierOf(tier, tier.tier.size)) : over200K)]
}

/** The size at which the host compacts, or 0 where it knows no window. `reserved` is `compaction.reserved`. */
export function usableWindow({ context = 0, input = 0, output = 0 }: Limits, reserved?: number): number {
  const allowance = Math.min(output, MOST_OUTPUT_TOKENS) || MOST_OUTPUT_TOKENS
  const usable = input ? input - (reserved ?? Math.min(MOST_RESERVED_TOKENS, allowance)) : context - allowance
  // Where the allowance for output swallows the window, the window is still a limit.
  return context === 0 ? 0 : usable > 0 ? usable : Math.floor(context * 0.75)
}

function readModel(model: HostModel, { compaction, provider }: Config): Model {
  return modelFrom({
    id: `${model.providerID}/${model.id}`,
    apiName: model.api?.id ?? "",
    title: model.name,
    tiers: tiersOf(model.cost),
    window: model.limit?.context ?? 0,
    usable: usableWindow(model.limit ?? {}, compaction?.reserved),
    autoCompaction: compaction?.auto !== false,
    baseURL: provider?.[model.providerID]?.options?.baseURL || model.api?.url,
    anthropicWire: model.api?.npm?.includes("anthropic") ?? false,
    interleaved: typeof model.capabilities?.interleaved === "object",
  })
}

export function createModels(client: Client): Models {
  const used = new Map<string, HostModel>()
  let config: Config = {}
  let known = new WeakMap<HostModel, Model>()
  const providers = once("listing the models", () => dataOf<{ providers: Provider[] }>(client.config.providers()))

  async function listed(id: string): Promise<HostModel | undefined> {
    const provider = (await providers()).providers.find((each) => id.startsWith(`${each.id}/`))
    return provider?.models[id.slice(provider.id.length + 1)]
  }

  return {
    async get(id) {
      const model = used.get(id) ?? (await listed(id))
      if (model && !known.has(model)) known.set(model, readModel(model, config))
      return model && known.get(model)
    },
    record: (model) => void used.set(`${model.providerID}/${model.id}`, model),
    configure(given) {
      config = given
      known = new WeakMap()
    },
  }
}
