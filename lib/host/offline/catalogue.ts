// Models' prices and limits with no OpenCode running and no network. They come from the user's opencode.json, then
// from the catalogue that OpenCode has cached, then from the smaller one that is published with OpenCode's packages.

import { readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js"
import { closest } from "fastest-levenshtein"
import { parse } from "jsonc-parser"
import { z } from "zod"
import { type Charge, impliedTiers } from "../../billing/implied-prices.ts"
import { cacheDirectory, configDirectory, type Env } from "../../config/files.ts"
import { overlay, own } from "../../config/resolve.ts"
import { modelFrom } from "../../providers/listing.ts"
import type { Model, Tier } from "../../providers/model.ts"
import { splitModel } from "../stored.ts"
import type { HostVersion } from "./stored-session.ts"

/** These files are OpenCode's to check, so a value that is not understood is only passed over. */
const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined)

const amount = z.number().nonnegative()

const pricesSchema = z.object({
  input: amount,
  output: amount,
  cache_read: amount.default(0),
  cache_write: amount.default(0),
})

const entrySchema = z.object({
  id: lenient(z.string()),
  name: lenient(z.string()),
  cost: lenient(
    pricesSchema.extend({ tiers: z.array(pricesSchema.extend({ tier: z.object({ size: amount }) })).default([]) }),
  ),
  limit: lenient(z.object({ context: amount, input: amount, output: amount }).partial()),
  interleaved: z.unknown().optional(),
  provider: lenient(z.object({ npm: z.string() })),
})

const providerSchema = z.object({
  npm: lenient(z.string()),
  api: lenient(z.string()),
  options: lenient(z.object({ baseURL: z.string() })),
  models: lenient(z.record(z.string(), z.unknown())),
})

const providersSchema = z.record(z.string(), providerSchema.catch({})).catch({})

const configSchema = z.object({
  provider: providersSchema,
  /** OpenCode 2's own name for them. */
  providers: providersSchema,
  compaction: lenient(z.object({ auto: z.boolean(), reserved: amount }).partial()),
})

type CatalogueEntry = z.infer<typeof entrySchema>
type Providers = z.infer<typeof providersSchema>

/** Undefined where the file is absent or cannot be read. */
function readJsonc(path: string): unknown {
  try {
    return parse(legacyHookDecode(readFileSync(path)))
  } catch {
    return undefined
  }
}

type PublishedPrice = { price: number; cache?: { read?: number; write?: number | Record<string, number> } }
type PublishedSide = PublishedPrice & { overrides?: (PublishedPrice & { when: { context?: { gt?: number } } })[] }
type PublishedModel = {
  limits?: CatalogueEntry["limit"]
  cost?: { text?: { input?: PublishedSide; output?: PublishedSide } }
}

/** Makers come before OpenCode's gateway, so that a bare name means the maker's model. */
const PUBLISHED_PROVIDERS = ["anthropic", "openai", "opencode"]

function publishedEntry({ limits, cost }: PublishedModel): CatalogueEntry {
  const { input, output } = cost?.text ?? {}
  if (!input || !output) return { limit: limits }
  const pricesOf = ({ price, cache }: PublishedPrice, written: PublishedPrice): z.infer<typeof pricesSchema> => ({
    input: price,
    output: written.price,
    cache_read: cache?.read ?? 0,
    // OpenCode asks for the shortest lifetime, which is the cheapest.
    cache_write: typeof cache?.write === "object" ? Math.min(...Object.values(cache.write)) : (cache?.write ?? 0),
  })
  const tiers = (input.overrides ?? []).flatMap((dearer) => {
    const size = dearer.when.context?.gt
    const written = output.overrides?.find(({ when }) => when.context?.gt === size) ?? output
    return size ? { ...pricesOf(dearer, written), tier: { size } } : []
  })
  return { limit: limits, cost: { ...pricesOf(input, output), tiers } }
}

function publishedProvider(id: string): Providers[string] {
  const path = join(dirname(fileURLToPath(import.meta.resolve("@opencode/ai"))), "providers", "catalog", `${id}.json`)
  const { $schema: _, ...byProtocol } = JSON.parse(readFileSync(path, "utf8"))
  const models = Object.values<Record<string, PublishedModel>>(byProtocol).flatMap((each) => Object.entries(each))
  return { models: Object.fromEntries(models.map(([name, model]) => [name, publishedEntry(model)])) }
}

function tiersOf(cost: CatalogueEntry["cost"]): Tier[] {
  if (!cost) return []
  return [{ ...cost, tier: { size: 0 } }, ...cost.tiers].map(({ tier, input, output, cache_read, cache_write }) => ({
    above: tier.size,
    input,
    output,
    cacheRead: cache_read,
    cacheWrite: cache_write,
  }))
}

/** A gateway writes `anthropic/claude-opus-4.6` for what its maker calls `claude-opus-4-6`. */
const bareName = (id: string): string => id.replace(/^.*\//, "").replaceAll(".", "-").toLowerCase()

export type Catalogue = {
  /** The `provider/model` that a user means by a name, or else the listed name that is most like it. */
  resolve(typed: string): { id: string } | { closest: string }
  /** `charges` are what the model's replies were recorded to cost, where it is a recorded one. */
  model(id: string, version: HostVersion, charges?: readonly Charge[]): Model
}

/** Reads the catalogues once, and gives the models as each project's folders configure them, the weakest first. */
export function loadCatalogue(env: Env): (projectFolders: readonly string[]) => Catalogue {
  const published = Object.fromEntries(PUBLISHED_PROVIDERS.map((id) => [id, publishedProvider(id)]))
  const cached = providersSchema.parse(readJsonc(env.OPENCODE_MODELS_PATH || join(cacheDirectory(env), "models.json")))
  const idsIn = (providers: Providers): string[] =>
    Object.entries(providers).flatMap(([id, { models = {} }]) => Object.keys(models).map((name) => `${id}/${name}`))
  const listedIds = [...idsIn(published), ...idsIn(cached)]
  const byBareName = new Map(listedIds.toReversed().map((id) => [bareName(id), id]))

  function entryIn(providers: Providers, id: string): CatalogueEntry | undefined {
    const [provider, name] = splitModel(id)
    return entrySchema.safeParse(own(own(own(providers, provider), "models"), name)).data
  }
  const listedEntry = (id = ""): CatalogueEntry | undefined => entryIn(cached, id) ?? entryIn(published, id)

  return (projectFolders) => {
    const inFolder = (folder: string): string[] => ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name))
    const files = [
      ...inFolder(configDirectory(env)),
      ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
      ...projectFolders.flatMap((folder) => [...inFolder(folder), ...inFolder(join(folder, ".opencode"))]),
    ]
    const config = configSchema.parse(
      files.map(readJsonc).reduce((all, file) => (file instanceof Object ? overlay(all, file) : all), {}),
    )
    const configured = overlay(config.provider, config.providers)

    return {
      resolve(typed) {
        const ids = [...idsIn(configured), ...listedIds]
        const name = typed.trim().toLowerCase()
        const id =
          ids.find((each) => each.toLowerCase() === name) ?? ids.find((each) => bareName(each) === bareName(name))
        return id
          ? { id }
          : {
              closest: closest(
                name,
                ids.map((each) => splitModel(each)[1]),
              ),
            }
      },
      model(id, { usableWindow }, charges = []) {
        const [providerID] = splitModel(id)
        const provider = {
          ...(own(cached, providerID) as Providers[string]),
          ...(own(configured, providerID) as Providers[string]),
        }
        const [written, listed] = [entryIn(configured, id), listedEntry(id)]
        const entry = { ...listed, ...written }
        const limit = entry.limit ?? listedEntry(byBareName.get(bareName(id)))?.limit ?? {}
        // A subscription is recorded at no cost, whatever the catalogue lists for the model.
        const wasFree = charges.length > 0 && !charges.some(({ dollars }) => dollars > 0)
        const tiers = tiersOf(written?.cost ?? (wasFree ? undefined : listed?.cost))
        return modelFrom({
          id,
          apiName: entry.id ?? "",
          title: entry.name,
          tiers: tiers.some((tier) => tier.input > 0) ? tiers : impliedTiers(charges),
          window: limit.context ?? 0,
          usable: usableWindow(limit, config.compaction?.reserved),
          autoCompaction: config.compaction?.auto,
          baseURL: provider.options?.baseURL ?? provider.api,
          anthropicWire: (entry.provider?.npm ?? provider.npm)?.includes("anthropic") ?? false,
          interleaved: typeof entry.interleaved === "object",
        })
      },
    }
  }
}
