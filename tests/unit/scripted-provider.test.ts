// The scripted provider must refuse, bill and route as it claims, or the end-to-end tests prove nothing.
import { describe, expect, onTestFinished, test } from "vitest"
import { chineseText, logText, plantedLine, sourceCode, sourceFiles } from "../../harness/opencode/content.ts"
import { bindsThinking, MODELS } from "../../harness/provider/models.ts"
import { startProvider } from "../../harness/provider/provider.ts"
import { countTokens } from "../../harness/provider/tokens.ts"
import { isExtension, reasoningPutBack, totals } from "../../harness/provider/traffic.ts"

const PATHS = {
  anthropic: "/messages",
  "openai-compatible": "/chat/completions",
  "openai-responses": "/responses",
  gemini: `/models/${MODELS.gemini.id}:streamGenerateContent?alt=sse`,
}

async function connect(model, options = {}) {
  const provider = await startProvider({ models: [model], ...options })
  onTestFinished(provider.close)
  async function send(body, headers = { "x-session-id": "main" }) {
    const response = await fetch(provider.url + PATHS[model.format], {
      method: "POST",
      headers,
      body: JSON.stringify({ model: model.id, ...body }),
    })
    const reply = await response.text()
    const signature = /"(?:signature|thoughtSignature|encrypted_content)":"([^"]+)"/.exec(reply)?.[1]
    return { ...provider.requests.at(-1), status: response.status, reply, signature }
  }
  /** The rule that refuses this body, if any. */
  async function verdict(body) {
    const { status, refusal } = await send(body)
    expect(status).toBe(refusal ? 400 : 200)
    return refusal?.rule ?? "accepted"
  }
  return { provider, send, verdict }
}

const text = (words) => ({ type: "text", text: words })
const marked = (block) => ({ ...block, cache_control: { type: "ephemeral" } })
const use = (id) => ({ type: "tool_use", id, name: "read", input: {} })
const result = (id, content = "ok") => ({ type: "tool_result", tool_use_id: id, content })
const user = (...content) => ({ role: "user", content })
const assistant = (...content) => ({ role: "assistant", content })
const scriptedCall = (id) => ({ id, name: "read", input: {} })
const ask = user(text("Go."))

/** Plays steps a, b and c on the Anthropic format, each with thinking and one call. */
async function thinkingSteps(model) {
  const connection = await connect(model)
  const ids = ["a", "b", "c"]
  connection.provider.script(
    {},
    ids.map((id) => ({ reasoning: `Think ${id}.`, calls: [scriptedCall(id)] })),
  )
  const thinking = {}
  const history = (kept) => [
    ask,
    ...Object.keys(thinking).flatMap((id) => [
      assistant(...(kept.includes(id) ? [thinking[id]] : []), use(id)),
      user(result(id)),
    ]),
  ]
  const step = async (id, kept) => {
    const { signature } = await connection.send({ messages: history(kept) })
    thinking[id] = { type: "thinking", thinking: `Think ${id}.`, signature }
  }
  return { ...connection, thinking, history, step }
}

async function threeSteps(model) {
  const played = await thinkingSteps(model)
  for (const id of "abc") await played.step(id, "abc")
  return played
}

describe("invalid requests", () => {
  test.for([
    ["no-messages", []],
    ["trailing-assistant", [ask, assistant(text("Hi."))]],
    ["call-without-result", [ask, assistant(use("a"), use("b")), user(result("a"))]],
    ["call-without-result", [ask, assistant(use("a"), use("a")), user(result("a"))]],
    ["result-without-call", [ask, assistant(use("a")), user(result("a"), result("b"))]],
    ["empty-text", [user(text(" \n"))]],
    ["too-many-cache-marks", [user(...[..."abcde"].map((letter) => marked(text(letter))))]],
    ["accepted", [ask, assistant(use("a")), user(result("a")), assistant(use("a")), user(result("a"))]],
  ])("%s (case %#)", async ([rule, messages]) => {
    expect(await (await connect(MODELS.claude)).verdict({ messages })).toBe(rule)
  })

  test("a changed or unsigned thinking block", async () => {
    const { verdict, thinking } = await threeSteps(MODELS.claude)
    const withBlock = (block) => verdict({ messages: [ask, assistant(block, use("a")), user(result("a"))] })
    expect(await withBlock(thinking.a)).toBe("accepted")
    expect(await withBlock({ ...thinking.a, thinking: "Shorter." })).toBe("changed-thinking")
    expect(await withBlock({ ...thinking.a, signature: "" })).toBe("changed-thinking")
  })

  test("thinking that lost its calls and fused with the next step", async () => {
    const { verdict, thinking } = await threeSteps(MODELS.claude)
    const endingIn = (...steps) => verdict({ messages: [ask, ...steps, user(result("b"))] })
    expect(await endingIn(assistant(thinking.b, use("b")))).toBe("accepted")
    expect(await endingIn(assistant(thinking.a), assistant(thinking.b, use("b")))).toBe("fused-thinking")
    expect(await endingIn(assistant(thinking.a, use("b")))).toBe("fused-thinking")
  })

  test("calls without reasoning_content, in thinking mode only", async () => {
    const tool_calls = [{ id: "a", function: { name: "read", arguments: "{}" } }]
    const body = (reasoning_content) => ({
      messages: [
        ask,
        { role: "assistant", content: "", tool_calls, reasoning_content },
        { role: "tool", tool_call_id: "a", content: "ok" },
      ],
    })
    const { verdict } = await connect(MODELS.thinkingCompatible)
    expect(await verdict(body("Hm."))).toBe("accepted")
    expect(await verdict(body(undefined))).toBe("missing-reasoning-content")
    expect(await (await connect(MODELS.compatible)).verdict(body(undefined))).toBe("accepted")
  })

  test("a Gemini step without its thought signature, in the current turn only", async () => {
    const { provider, send, verdict } = await connect(MODELS.gemini)
    provider.script({}, [{ calls: [scriptedCall("a"), scriptedCall("b")] }])
    const question = { role: "user", parts: [{ text: "Go." }] }
    const { signature } = await send({ contents: [question] })
    const functionCall = { name: "read", args: {} }
    const answer = { functionResponse: { name: "read", response: { content: "ok" } } }
    const turn = (thoughtSignature) => [
      question,
      { role: "model", parts: [{ functionCall, thoughtSignature }, { functionCall }] },
      { role: "user", parts: [answer, answer] },
    ]
    expect(await verdict({ contents: turn(signature) })).toBe("accepted")
    expect(await verdict({ contents: turn(undefined) })).toBe("missing-thought-signature")
    expect(await verdict({ contents: turn("skip_thought_signature_validator") })).toBe("missing-thought-signature")
    expect(await verdict({ contents: [...turn(undefined), question] })).toBe("accepted")
  })

  test("a reasoning item without the item that followed it", async () => {
    const { provider, send, verdict } = await connect(MODELS.gpt)
    provider.script({}, [{ reasoning: "Hm.", calls: [scriptedCall("a")] }])
    const reasoning = { type: "reasoning", summary: [], encrypted_content: (await send({ input: [ask] })).signature }
    const pair = (call_id) => [
      { type: "function_call", call_id, name: "read", arguments: "{}" },
      { type: "function_call_output", call_id, output: "ok" },
    ]
    expect(await verdict({ input: [ask, reasoning, ...pair("a")] })).toBe("accepted")
    expect(await verdict({ input: [ask, reasoning, ...pair("b")] })).toBe("orphaned-reasoning")
    expect(await verdict({ input: [ask, reasoning, ask] })).toBe("orphaned-reasoning")
  })

  test("a prompt over the context limit", async () => {
    const { send } = await connect({ ...MODELS.claude, context: 1_000 })
    const { status, reply, dollars } = await send({ messages: [user(text(sourceCode(1)))] })
    expect({ status, dollars }).toEqual({ status: 400, dollars: 0 })
    expect(reply).toMatch(/prompt is too long: \d+ tokens > 1000 maximum/)
  })

  test("refusals and a script's own failures are reported once, unless tolerated", async () => {
    const { provider, send } = await connect(MODELS.claude, { tolerate: ["no-messages"] })
    await send({ messages: [] })
    expect(provider.assertNoRefusals).not.toThrow()
    await send({ messages: "none" })
    expect(provider.assertNoRefusals).toThrow("malformed")
    provider.script({}, () => expect.fail("not this request"))
    await send({ messages: [ask] })
    expect(provider.assertNoRefusals).toThrow("not this request")
    expect(provider.assertNoRefusals).not.toThrow()
  })
})

describe("thinking that is bound to the prefix", () => {
  const dropping = { thinking: { block_binding: { prefix_mismatch_behavior: "drop_block" } } }
  const causes = ({ unbound }) => unbound.map(({ cause }) => cause)

  test("applies from Claude 5.1 and GPT-6.2 on", () => {
    const bound = ["claude-fable-5-1", "claude-sonnet-5.5", "claude-opus-6", "gpt-6.2-sol"]
    const free = [
      "claude-opus-5",
      "claude-opus-5-20260601",
      "claude-sonnet-4-5",
      "claude-3-7-sonnet",
      "gpt-5.6",
      "gpt-6",
    ]
    expect([...bound, ...free].filter((id) => bindsThinking({ id }))).toEqual(bound)
  })

  test.for(["abc", "bc", "ab", "b", ""])("may be trimmed at either end, to '%s'", async (kept) => {
    const { verdict, history } = await threeSteps(MODELS.boundClaude)
    expect(await verdict({ messages: history(kept) })).toBe("accepted")
  })

  test("after an edit is refused, or dropped and unbilled on request", async () => {
    const { send, verdict, history } = await threeSteps(MODELS.boundClaude)
    const edited = (kept) => history(kept).with(2, user(result("a", "cut")))
    expect(await verdict({ messages: edited("abc") })).toBe("unbound-thinking")
    const dropped = await send({ messages: edited("abc"), ...dropping })
    expect([dropped.status, ...causes(dropped)]).toEqual([200, "edited-prefix", "edited-prefix"])
    const trimmed = await send({ messages: edited("a") })
    expect([trimmed.status, trimmed.tokens]).toEqual([200, dropped.tokens])
  })

  test("survives an edit on older models", async () => {
    const { verdict, history } = await threeSteps(MODELS.claude)
    expect(await verdict({ system: "New rules.", messages: history("abc") })).toBe("accepted")
  })

  test("may leave no gap", async () => {
    const { send, history } = await threeSteps(MODELS.boundClaude)
    expect(causes(await send({ messages: history("ac") }))).toEqual(["gap"])
  })

  test("may not be put back", async () => {
    const { provider, send, step, history } = await thinkingSteps(MODELS.boundClaude)
    await step("a", "")
    await step("b", "a")
    await step("c", "a")
    expect(causes(await send({ messages: history("ac") }))).toEqual([])
    expect(causes(await send({ messages: history("abc") }))).toEqual(["put-back"])
    await send({ messages: history("a") })
    expect(reasoningPutBack(provider.requests)).toEqual([])
    await send({ messages: history("ab") })
    expect(reasoningPutBack(provider.requests).map((block) => block.text)).toEqual(["Think b."])
  })
})

describe("the prompt cache", () => {
  const [system, first, second, other] = [1, 2, 3, 4].map((seed) => text(sourceCode(seed, 6_000)))
  const body = (...blocks) => ({
    system: [marked(system)],
    messages: [user(...blocks.with(-1, marked(blocks.at(-1))))],
  })

  test("with breakpoints, reads what was marked and rewrites all after an older edit", async () => {
    const { provider, send } = await connect(MODELS.claude)
    const cold = await send(body(first, second))
    expect(cold.usage).toMatchObject({ input: 0, cacheRead: 0, cacheWrite: cold.tokens })
    expect(cold.dollars).toBeCloseTo((cold.tokens * 3.75 + cold.usage.output * 15) / 1e6, 10)
    expect((await send(body(first, second, other))).usage.cacheRead).toBe(cold.tokens)
    expect((await send(body(first, other))).usage.cacheRead).toBeCloseTo(countTokens(system.text), -1)
    provider.expireCache()
    expect((await send(body(first, other))).usage.cacheRead).toBe(0)
  })

  test.for([
    [19, true],
    [20, false],
  ])("with breakpoints and %i new blocks, finding the last mark is %s", async ([count, found]) => {
    const { send } = await connect(MODELS.claude)
    const { tokens } = await send(body(first))
    const { usage } = await send(body(first, ...Array.from({ length: count }, () => text("more"))))
    expect(usage.cacheRead === tokens).toBe(found)
  })

  test("by prefix, reads up to the edit in steps of 128, from 1,024 tokens", async () => {
    const { send } = await connect(MODELS.compatible)
    await send({ messages: [user(first, second)] })
    const { usage } = await send({ messages: [user(first, other)] })
    const { tokens } = await send({ messages: [user(first)] })
    expect(usage).toMatchObject({ cacheRead: Math.floor(tokens / 128) * 128, cacheWrite: 0 })
    const short = { messages: [user(text(sourceCode(5, 2_000)))] }
    await send(short)
    expect((await send(short)).usage.cacheRead).toBe(0)
  })

  test("can be absent", async () => {
    const { send } = await connect(MODELS.uncached)
    await send({ messages: [user(first)] })
    const { usage, tokens } = await send({ messages: [user(first)] })
    expect(usage).toMatchObject({ input: tokens, cacheRead: 0 })
  })

  test("a moved mark is no rewrite, and an edit is", async () => {
    const { provider, send } = await connect(MODELS.claude)
    const sent = [await send(body(first)), await send(body(first, second)), await send(body(other, second))]
    expect([isExtension(sent[0], sent[1]), isExtension(sent[1], sent[2])]).toEqual([true, false])
    expect(totals(provider.requests)).toMatchObject({ rewrites: 1, bytes: sent.map(({ raw }) => raw).join("").length })
  })
})

test("a session's own script comes before its parent's and the default, and each child starts afresh", async () => {
  const { provider, send } = await connect(MODELS.claude)
  provider.script({}, (_, step) => ({ text: `default ${step}` }))
  provider.script({ parentId: "main" }, [{ text: "child" }])
  provider.script({ sessionId: "own" }, [{ text: "own" }])
  const said = async (id, parent) => {
    const { reply } = await send({ messages: [ask] }, { "x-session-id": id, "x-parent-session-id": parent })
    return /"text_delta","text":"(.*?)"/.exec(reply)[1]
  }
  const replies = []
  for (const id of ["own", "one", "two", "one"]) replies.push(await said(id, "main"))
  expect([...replies, await said("else", "other")]).toEqual(["own", "child", "child", "Done.", "default 0"])
})

test("any text can be counted, however long its words", () => {
  expect(countTokens("a".repeat(1_000_000))).toBe(1_000 * countTokens("a".repeat(1_000)))
  expect(countTokens("<|endoftext|>")).toBeGreaterThan(1)
})

test("generated content follows its seed and size", () => {
  for (const generate of [sourceCode, logText, chineseText]) {
    expect(generate(1)).toBe(generate(1))
    expect(generate(1)).not.toBe(generate(2))
    expect(Buffer.byteLength(generate(1))).toBeCloseTo(15_000, -3)
  }
  const files = Object.values(sourceFiles(80))
  expect(new Set(files).size).toBe(80)
  expect(files.filter((file) => file.includes(plantedLine(1)))).toEqual([files[1]])
})
