// Tells a model that runs on the user's own hardware from one that a subscription pays for. Neither lists a price.

import { isProprietary } from "./families.ts"

const LOCAL_PROVIDER = /ollama|lm-?studio|llama[-._]?(?:cpp|swap|server|file)|vllm|sglang|mlx|kobold|localai|^local$/

const PRIVATE_IPV4 =
  /^(?:0|10|127|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.[\d.]+$/
const PRIVATE_IPV6 = /^\[(?:::1?\]|f[cd][\da-f]{2}:|fe80:)/
/** A name with no dot, such as `localhost`, or one in a domain that is kept for private networks. */
const PRIVATE_NAME = /^[\w-]+$|\.(?:local|localhost|lan|internal|home\.arpa|ts\.net)$/

/** `names` are the model's, in lower case. An address decides where there is one, and otherwise the provider's name. */
export function isLocal(provider: string, names: string, baseURL = ""): boolean {
  // For these, and for the models that Ollama hosts, a local address is only a proxy.
  if (isProprietary(names) || /[:-]cloud\b/.test(names)) return false
  if (!URL.canParse(baseURL)) return LOCAL_PROVIDER.test(provider.toLowerCase()) && !/cloud/i.test(provider)
  const { hostname } = new URL(baseURL)
  return [PRIVATE_IPV4, PRIVATE_IPV6, PRIVATE_NAME].some((pattern) => pattern.test(hostname))
}
