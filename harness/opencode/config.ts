// The opencode.json that points a project at the scripted provider.
import type { FormatName, Model } from "../provider/models.ts"

const PACKAGES: Record<FormatName, string> = {
  anthropic: "@ai-sdk/anthropic",
  "openai-compatible": "@ai-sdk/openai-compatible",
  "openai-responses": "@ai-sdk/openai",
  gemini: "@ai-sdk/google",
}

const providerId = (model: Model): string => `scripted-${model.format}`

/** The model as OpenCode names it: `provider/model`. */
export function modelRef(model: Model): string {
  return `${providerId(model)}/${model.id}`
}

function describeModel({ context, output, prices, undeclared = [] }: Model): object {
  const cost = {
    input: prices.input,
    output: prices.output,
    cache_read: prices.cacheRead,
    cache_write: prices.cacheWrite,
  }
  return {
    reasoning: true,
    attachment: true,
    modalities: { input: ["text", "image", "pdf"], output: ["text"] },
    limit: undeclared.includes("limits") ? undefined : { context, output },
    cost: undeclared.includes("prices") ? undefined : cost,
  }
}

export function hostConfig(models: [Model, ...Model[]], baseURL: string): Record<string, unknown> {
  const provider: Record<string, { npm: string; options: object; models: Record<string, object> }> = {}
  for (const model of models) {
    provider[providerId(model)] = {
      npm: PACKAGES[model.format],
      options: { baseURL, apiKey: "scripted" },
      models: { ...provider[providerId(model)]?.models, [model.id]: describeModel(model) },
    }
  }
  return {
    model: modelRef(models[0]),
    small_model: modelRef(models[0]),
    provider,
    enabled_providers: Object.keys(provider),
    share: "disabled",
    autoupdate: false,
    snapshot: false,
    lsp: false,
    formatter: false,
  }
}
