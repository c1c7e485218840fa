// How many images and documents, and how many bytes of them, providers take in one request.

/** Bytes are those of the media as sent, in base64. */
export type MediaAmount = { count: number; bytes: number }

const MB = 1_000_000

/** Documented limits. Those on bytes cover the whole request, so these leave 4 MB for its text. */
const BY_PROVIDER = new Map<string, MediaAmount>([
  ["anthropic", { count: 100, bytes: 28 * MB }],
  ["openai", { count: 500, bytes: 46 * MB }],
  ["google", { count: 3000, bytes: 16 * MB }],
  ["mistral", { count: 8, bytes: 16 * MB }],
  ["groq", { count: 5, bytes: 16 * MB }],
])

/** The lowest limits that are widespread: 50 images on Azure and many gateways, and 20 MB on Gemini and Bedrock. */
const ELSEWHERE: MediaAmount = { count: 50, bytes: 16 * MB }

export const documentedMediaLimit = (provider: string): MediaAmount => BY_PROVIDER.get(provider) ?? ELSEWHERE
