// Reading providers' errors, and what is learnt from them.
import { rmSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { call, code, read, step, thinking, user } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { readRejection } from "../../lib/providers/rejection.ts"

describe("an error", () => {
  test.for([
    ["prompt is too long: 213462 tokens > 200000 maximum", { window: 200_000, prompt: 213_462 }],
    ['{"message":"prompt is too long: 213462 tokens \\u003e 200000 maximum"}', { window: 200_000 }],
    [
      "input length and `max_tokens` exceed context limit: 154996 + 64000 > 200000",
      { window: 200_000, prompt: 154_996, output: 64_000 },
    ],
    [
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130015 tokens.",
      { window: 128_000, prompt: 130_015 },
    ],
    [
      "This model's maximum context length is 131072 tokens. However, you requested 140000 tokens (108000 in the messages, 32000 in the completion).",
      { window: 131_072, prompt: 108_000, output: 32_000 },
    ],
    [
      "This endpoint's maximum context length is 131072 tokens. However, you requested about 140000 tokens (108000 of text input, 32000 in the output).",
      { window: 131_072, output: 32_000 },
    ],
    ["Input length (265330) exceeds model's maximum context length (262144).", { window: 262_144 }],
    ["Input tokens exceed the configured limit of 272,000 tokens.", { window: 272_000 }],
    ["prompt token count of 130000 exceeds the limit of 128000", { window: 128_000, prompt: 130_000 }],
    [
      "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
      { window: 1_048_575, prompt: 1_196_265 },
    ],
    ["Your request exceeded model token limit: 262144 (requested: 291351)", { window: 262_144 }],
    [
      "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
      { window: 131_072, prompt: 537_812 },
    ],
    [
      'the request exceeds the available context size, try increasing it {"n_prompt_tokens":9000,"n_ctx":8192}',
      { window: 8192, prompt: 9000 },
    ],
    ["The input (300000 tokens) is longer than the model's context length (262144 tokens).", { window: 262_144 }],
    ["Prompt contains 140000 tokens, too large for model with 131072 maximum context length", { window: 131_072 }],
    ["Range of input length should be [1, 129024]", { window: 129_024 }],
    ["prompt too long; exceeded max context length by 918 tokens", { window: undefined }],
    ["Input is too long for requested model.", { window: undefined }],
    ["Your input exceeds the context window of this model.", { window: undefined }],
    ["invalid params, context window exceeds limit (2013)", { window: undefined }],
  ])("says that the request is too long: %s", ([text, figures]) => {
    expect(readRejection({ text, status: 400 })).toMatchObject({ reason: "length", ...figures })
  })

  test.for([
    ["request contains 52 images, exceeding the maximum of 50 allowed per request", { reason: "images", most: 50 }],
    ["Too much media: 0 document pages + 107 images > 100", { reason: "images", most: 100 }],
    ["too many images and documents: 21 + 0 > 20", { reason: "images", most: 20 }],
    ["At most 4 image(s) may be provided in one prompt.", { reason: "images", most: 4 }],
    ["Too many images provided. This model supports up to 5 images", { reason: "images", most: 5 }],
    ["Exceeded maximum number of images (50) allowed in the request.", { reason: "images", most: 50 }],
    ["image dimensions exceed max allowed size for many-image requests: 2000 pixels", { reason: "images", most: 20 }],
    ['{"type":"request_too_large","message":"Request exceeds the maximum size"}', { reason: "bytes" }],
    ["Request payload size exceeds the limit: 20971520 bytes.", { reason: "bytes", most: 20_971_520 }],
    ["<title>413 Request Entity Too Large</title>", { reason: "bytes" }],
    ["Invalid `signature` in `thinking` block", { reason: "thinking", bound: false }],
    [
      "Invalid signature in thinking block. The block is bound to a different conversation.",
      { reason: "thinking", bound: true },
    ],
  ])("names another cause that can be cured: %s", ([text, rejection]) => {
    expect(readRejection({ text })).toEqual(rejection)
  })

  test.for([
    ["Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 45000.", 413],
    ["This request would exceed the rate limit for your organization. Reduce the prompt length.", 400],
    ["Too many tokens, please wait before trying again.", 400],
    ["prompt is too long", 429],
    ["max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens", 400],
    ["max_tokens is too large: 32000. This model supports at most 16384 completion tokens.", 400],
    ["image exceeds 5 MB maximum: 5316852 bytes > 5242880 bytes", 400],
    ["400 status code (no body)", 400],
    ["Overloaded", 529],
  ])("is none of ours: %s", ([text, status]) => {
    expect(readRejection({ text, status })).toBeUndefined()
  })
})

const reads = (count) => Array.from({ length: count }, (_, at) => step(read(`f${at}.ts`, code(at, 5000))))
const unknownWindow = { window: 0, usable: 0, hostCompacts: false }
const modelOf = (chat) => chat.engine.withView(chat.id, ({ input }) => input.model)
const tooLong = (limit) => ({ text: `This model's maximum context length is ${limit} tokens.`, status: 400 })

async function refusedAfter(chat, messages, error) {
  await chat.after(user("Work."), ...messages)
  return chat.engine.rejected(chat.id, error)
}

describe("a window that was learnt", () => {
  test("makes the next request fit, survives a restart, and is forgotten with its file", async () => {
    const { chat, dcp } = commandLine({ model: unknownWindow })
    expect(await refusedAfter(chat, reads(10), tooLong(50_000))).toBe(true)
    chat.restart()
    expect(await modelOf(chat)).toMatchObject({ window: 50_000, usable: 42_500, hostCompacts: false })
    rmSync(/To forget that, delete (.*)/.exec(await dcp("doctor"))[1])
    expect(await modelOf(chat)).toMatchObject(unknownWindow)
  })

  test("is the last size accepted where the provider names none", async () => {
    const chat = conversation({ model: unknownWindow })
    await refusedAfter(chat, reads(10), { text: "Input is too long for requested model." })
    const { input, cacheRead, cacheWrite } = chat.history.at(-1).usage
    expect((await modelOf(chat)).usable).toBe(input + cacheRead + cacheWrite)
  })

  test("gives way to a larger request that is accepted", async () => {
    const chat = conversation({ model: unknownWindow })
    await refusedAfter(chat, reads(5), tooLong(20_000))
    await chat.after(user(code("pasted", 30_000)), ...reads(1))
    expect(await modelOf(chat)).toMatchObject(unknownWindow)
  })

  test("gives way to a change in the listing", async () => {
    const chat = conversation({ model: unknownWindow })
    await refusedAfter(chat, reads(5), tooLong(20_000))
    Object.assign(chat.world.model, { window: 64_000, usable: 60_000 })
    expect((await modelOf(chat)).usable).toBe(60_000)
  })
})

describe("nothing is learnt", () => {
  test.for([
    ["where the listed window explains the refusal", { window: 24_000, usable: 20_000 }, tooLong(24_000)],
    [
      "from a limit on output",
      unknownWindow,
      { text: "'max_tokens' is too large: 32000. This model's maximum context length is 32768 tokens" },
    ],
    [
      "from a bad signature in a history that was never edited",
      {},
      { text: "Invalid `signature` in `thinking` block" },
    ],
  ])("%s", async ([, model, error]) => {
    const chat = conversation({ model })
    expect(await refusedAfter(chat, [thinking("Hm.", step(read("a.ts", code(1, 30_000))))], error)).toBe(false)
    expect((await modelOf(chat)).lessons).toBeUndefined()
  })
})

describe("images", () => {
  const shot = (name, bytes = 100) =>
    step(
      call("read", { filePath: `${name}.png` }, "Image read", {
        media: [{ mime: "image/png", url: `${name}`.padEnd(bytes, "A") }],
      }),
    )
  const shots = (count, bytes) => Array.from({ length: count }, (_, at) => shot(at, bytes))
  const counts = (chat) =>
    chat.requests.map((request) => request.flatMap(({ calls }) => calls.flatMap(({ media }) => media)).length)
  // So that only the limit cuts.
  const options = { strategies: { stale: { enabled: false }, deduplication: { enabled: false } } }

  test("go in batches that keep their count under the limit", async () => {
    const chat = conversation({ options })
    await chat.after(user("Look."), ...shots(110))
    expect(Math.max(...counts(chat))).toBe(50)
    expect(chat.rewrites()).toBe(3)
  })

  test("go when their bytes reach the limit", async () => {
    const chat = conversation({ options })
    await chat.after(user("Look."), ...shots(8, 3_000_000))
    expect(Math.max(...counts(chat))).toBe(5)
  })

  test("stay once the model fetches one again, until the provider refuses them", async () => {
    const chat = conversation({ options })
    await chat.after(user("Compare them all."), ...shots(60), ...shots(26))
    expect(counts(chat).at(-1)).toBe(60)
    expect(await chat.engine.rejected(chat.id, { text: "Too much media: 60 images > 59" })).toBe(true)
    await chat.request()
    expect(counts(chat).at(-1)).toBeLessThan(30)
  })
})
