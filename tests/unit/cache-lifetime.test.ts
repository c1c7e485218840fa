// How long a prompt cache is taken to last, which decides whether a pause makes a commit free.
import { expect, test } from "vitest"
import { idle, read, shell, step, user } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { cacheLifetime } from "../../lib/billing/cache.ts"

const MINUTE = 60_000
// Tidying would spare the repeated read, and leave nothing to cut.
const options = { tidy: false }
const lifetimeOf = (chat, id = chat.id) =>
  chat.engine.withView(id, ({ input }) => cacheLifetime(input.model, input.billing.cache) / MINUTE)

/** Leaves a small cut waiting behind a large history, so that it is made only if the cache is gone. */
const withWaitingCut = (chat, name) =>
  chat.play(user("Work."), step(read(name)), step(read(name)), user("More. ".repeat(20_000)), ...idle(2))

async function pause(chat, minutes) {
  chat.world.now += minutes * MINUTE
  await chat.after(user("Back."), step(shell("true", "")))
}

test("a pause past the lifetime brings a commit", async () => {
  const chat = conversation({ options })
  await withWaitingCut(chat, "a.ts")
  chat.world.cold = true
  await pause(chat, 5.25)
  expect(chat.rewrites()).toBe(1)
  expect(await lifetimeOf(chat)).toBe(5)
})

test("a keep-alive keeps the cache warm, and says nothing of its lifetime", async () => {
  const chat = conversation({ options })
  await withWaitingCut(chat, "a.ts")
  chat.world.now += 4 * MINUTE
  const { agent, model } = chat.world
  await chat.engine.prune({ purpose: "aside", sessionID: chat.id, messages: chat.history, agent, model: model.id })
  await pause(chat, 1.25)
  expect(chat.rewrites()).toBe(0)
  expect(await lifetimeOf(chat)).toBe(5)
})

test("a commit that finds the cache warm is not repeated, and later sessions know once it is proven", async () => {
  const chat = conversation({ options })
  await withWaitingCut(chat, "a.ts")
  await pause(chat, 10)
  expect(chat.rewrites()).toBe(1)
  expect(await lifetimeOf(chat, "ses_other")).toBe(5)
  await withWaitingCut(chat, "b.ts")
  await pause(chat, 10)
  expect(chat.rewrites()).toBe(1)
  expect(await lifetimeOf(chat, "ses_other")).toBe(60)

  chat.world.cold = true
  await pause(chat, 20)
  expect(await lifetimeOf(chat, "ses_other")).toBe(5)
})

test("a miss does not shorten a lifetime that is promised or set", async () => {
  const chat = conversation({ options: { ...options, models: { claude: { cacheMinutes: 30 } } } })
  await withWaitingCut(chat, "a.ts")
  chat.world.cold = true
  await pause(chat, 10)
  expect(await lifetimeOf(chat)).toBe(30)
})
