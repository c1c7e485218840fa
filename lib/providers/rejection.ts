// Reads why a provider refused a request from the words of its error, for the reasons that cutting can cure.

/** An error as a host passes it on: its message and the body of the response, and the HTTP status if known. */
export type ProviderError = { text: string; status?: number }

/** Each figure is there only where the message states it. */
export type Rejection =
  /** `prompt` is the provider's count of the request, and `output` the room for the reply that it counted too. */
  | { reason: "length"; window?: number; prompt?: number; output?: number }
  | { reason: "images"; most?: number }
  | { reason: "bytes"; most?: number }
  /** A signature can be invalid for other reasons, unless the message says that it is `bound` to what came before. */
  | { reason: "thinking"; bound: boolean }

/** Gateways wrap the message, and some quote the request after it. The cause is near the start. */
const READ_CHARS = 4000

/** `#` stands for a figure, and `…` for a few words. */
const wordings = (...sources: string[]): RegExp[] =>
  sources.map((source) => new RegExp(source.replaceAll("#", String.raw`(\d{1,10})`).replaceAll("…", ".{0,80}?")))

const RATE_LIMIT = /rate.?limit|too many requests|throttl|per (?:minute|min|hour|day)\b|\btp[md]\b|quota|please wait/

const THINKING = wordings("invalid signature in (?:redacted_)?thinking block", "thinking block is bound")
const BOUND = /bound to a different conversation|prefix.mismatch/

const IMAGE_LIMIT = wordings(
  "too (?:many images|much media)…> #",
  "images…(?:maximum|max|limit)(?: allowed)?(?: of| is|:| \\() ?#",
  "(?:at most|up to|more than|maximum of) # image",
  "max(?:imum)? number of images…#",
)
const IMAGES = wordings("too (?:many images|much media)", "number of images…exceed", "exceed…number of images")
/** Anthropic takes smaller pictures in a request of more than this many. */
const MANY_IMAGES = { wording: "many-image requests", most: 20 }

const WINDOW = wordings(
  "tokens > # maximum", // Anthropic
  "exceed context limit: \\d+ \\+ \\d+ > #",
  "maximum (?:context|prompt|model) length(?: is| of)? \\(?#", // OpenAI, DeepSeek, OpenRouter, vLLM, xAI
  "exceeds the maximum number of tokens allowed \\(?#", // Gemini
  "tokens?(?: count of \\d+)? exceeds? the (?:configured )?limit of #", // Copilot, OpenAI
  "model token limit:? #", // Kimi
  'context size(?: is)? \\(?#|n_ctx"?: ?#', // llama.cpp
  "context length (?:is |of )?(?:only )?\\(?#", // LM Studio, SGLang, Together
  "model with # maximum context length", // Mistral
  "maximum (?:allowed )?input length(?: of)? #",
  "range of input length should be \\[1, ?#", // Qwen
  "max_new_tokens must be <= #", // Text Generation Inference
  "while limit is #", // Cerebras
)
const TOO_LONG = wordings(
  "(?:prompt|input) (?:is )?too long", // Bedrock, Ollama
  "context[_ ](?:length|window)[_ ]exceed",
  "exceed(?:s|ed)? …context (?:window|length|size)",
  "greater than the context length",
  "input token count…exceeds",
  "reduce the length of the messages", // Groq
  "prompt exceeds max length",
  "exceeded model token limit",
)
const PROMPT = wordings(
  "# tokens > \\d+ maximum",
  "context limit: # \\+",
  "# (?:in the messages|input tokens)",
  "(?:messages resulted in|request contains|prompt contains) # tokens",
  "token count (?:of )?\\(?#",
  'n_prompt_tokens"?: ?#',
)
const OUTPUT = wordings("# (?:in the (?:completion|output)|output tokens)", "\\+ # >", "is too large: #")

const TOO_LARGE = wordings(
  "(?:request|payload|body|entity|content)[_ ](?:is )?too[_ ]large",
  "payload size exceeds",
  "^413\\b",
)
const BYTE_LIMIT = wordings("(?:limit|maximum)(?: size)?(?: of| is|:) ?# bytes")

const says = (text: string, patterns: readonly RegExp[]): boolean => patterns.some((pattern) => pattern.test(text))

function figureIn(text: string, patterns: readonly RegExp[]): number | undefined {
  const figures = patterns.flatMap((pattern) => pattern.exec(text)?.slice(1) ?? [])
  return Number(figures.find(Boolean)) || undefined
}

/** Undefined for any other error. Rate limits speak of tokens and sizes too, but pass by themselves. */
export function readRejection({ text: raw, status }: ProviderError): Rejection | undefined {
  const text = raw
    .slice(0, READ_CHARS)
    .toLowerCase()
    .replaceAll("\\u003e", ">")
    .replace(/[`\\]|(?<=\d),(?=\d{3})/g, "")
  if (status === 429 || RATE_LIMIT.test(text)) return undefined
  if (says(text, THINKING)) return { reason: "thinking", bound: BOUND.test(text) }
  const window = figureIn(text, WINDOW)
  if (window || says(text, TOO_LONG)) {
    return { reason: "length", window, prompt: figureIn(text, PROMPT), output: figureIn(text, OUTPUT) }
  }
  if (status === 413 || says(text, TOO_LARGE)) return { reason: "bytes", most: figureIn(text, BYTE_LIMIT) }
  const most = text.includes(MANY_IMAGES.wording) ? MANY_IMAGES.most : figureIn(text, IMAGE_LIMIT)
  return most || says(text, IMAGES) ? { reason: "images", most } : undefined
}
