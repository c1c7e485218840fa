// A forecast as one HTML page that needs no network and runs no script. Of the sessions it holds only titles and paths.

import { readFileSync } from "node:fs"
import { CURRENCY_NAMES } from "../billing/prices.ts"
import { oneLine } from "../common/escape.ts"
import { counted, formatDollars, formatShare, formatTokens } from "../common/format.ts"
import type { Forecast, Group, SessionGroup } from "./forecast.ts"
import { type Comparison, savedShare, type Tally, totalOf, typicalContext, USES, type Use } from "./tally.ts"
import {
  caveatsOf,
  formatChange,
  formatCost,
  formatCosts,
  lossSentence,
  projectsOf,
  subAgentSentence,
  summaryOf,
} from "./text.ts"

type Markup = { markup: string }
type Interpolation = Markup | string | number | false | undefined | readonly Interpolation[]

function markupOf(content: Interpolation): string {
  if (content === false || content === undefined) return ""
  if (typeof content !== "object")
    return oneLine(`${content}`).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`)
  return "markup" in content ? content.markup : content.map(markupOf).join("")
}

/** Whatever is put into the template stays text, unless it came from this function. */
const html = (parts: TemplateStringsArray, ...contents: Interpolation[]): Markup => ({
  markup: String.raw({ raw: parts }, ...contents.map(markupOf)),
})

const USE_NAMES: Record<Use, string> = {
  fixed: "System prompt and tool list",
  plugin: "Secateur's own prompt",
  messages: "Your messages and the answers",
  reasoning: "Reasoning",
  reads: "Files read",
  edits: "Edits and files written",
  shell: "Shell commands",
  search: "Searches and listings",
  other: "Other tools",
}

const TITLE_CHARS = 90
const ROWS_SHOWN = 12
const CHARTS_OPEN = 6
/** A session of fewer requests makes no curve worth drawing. */
const LEAST_CHARTED = 5

const LEGEND = html`<p class="legend"><span class="plain">Without</span><span class="pruned">With Secateur</span></p>`

const formatDay = (time: number): string => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" })

const change = (saved: number): Markup =>
  html`<span class="${saved < 0 ? "loss" : "gain"}">${formatChange(saved)}</span>`

/** Two labelled bars, on a scale that ends at `top`. */
function bars(
  compared: Comparison,
  of: (tally: Tally) => number,
  label: (tally: Tally) => string,
  top?: number,
): Markup {
  const end = top ?? Math.max(of(compared.plain), of(compared.pruned))
  const rows = (["plain", "pruned"] as const).map((side) => {
    const width = ((100 * of(compared[side])) / (end || 1)).toFixed(1)
    return html`<span><i class="${side}" style="width:${width}%"></i></span><b>${label(compared[side])}</b>`
  })
  return html`<div class="bars">${rows}</div>`
}

const card = (title: string, figure: Interpolation, detail: Markup): Markup =>
  html`<div class="card"><h3>${title}</h3><p class="figure">${figure}</p>${detail}</div>`

function cards({ totals }: Forecast): Markup {
  const all = totalOf(totals)
  const costCard = (total: Group): Markup =>
    card(
      `${CURRENCY_NAMES[total.currency]}, ${counted(total.sessions, "session")}`,
      change(savedShare(total)),
      bars(
        total,
        ({ cost }) => cost,
        (tally) => formatCost(total.currency, tally),
      ),
    )
  const contextCard = (title: string, of: (tally: Tally) => number): Markup =>
    card(
      title,
      change(1 - of(all.pruned) / of(all.plain)),
      bars(all, of, (tally) => formatTokens(of(tally))),
    )
  const avoided = all.plain.compactions - all.pruned.compactions
  return html`<div class="cards">${[
    totals.map(costCard),
    contextCard("Typical context", typicalContext),
    contextCard("Largest context", ({ largest }) => largest),
    all.plain.compactions + all.pruned.compactions > 0 &&
      card(
        "Compactions",
        html`<span class="${avoided > 0 ? "gain" : avoided < 0 && "loss"}">${Math.abs(avoided)} ${avoided < 0 ? "more" : "avoided"}</span>`,
        bars(
          all,
          ({ compactions }) => compactions,
          ({ compactions }) => `${compactions}`,
        ),
      ),
  ]}</div>`
}

function headline(total: Group): Markup {
  const saved = savedShare(total)
  const share = formatChange(saved).replace(/ (?:less|more)$/, "")
  if (share === "no change") return html`Secateur would have made no difference to the cost`
  if (saved < 0) return html`Secateur would have cost <em class="loss">${share} more</em>`
  const what = { money: "the bill", quota: "the quota used", time: "the local model's time" }[total.currency]
  const dollars = total.currency === "money" && `, or ${formatDollars(total.plain.cost - total.pruned.cost)}`
  return html`Secateur would have saved <em class="gain">${share}</em> of ${what}${dollars}`
}

function uses(all: Comparison): Markup {
  const top = Math.max(...Object.values(all.plain.uses), ...Object.values(all.pruned.uses))
  const rows = USES.filter((use) => all.plain.uses[use] + all.pruned.uses[use] > 0)
    .sort((a, b) => all.plain.uses[b] - all.plain.uses[a])
    .map((use) => {
      const of = (tally: Tally): number => tally.uses[use]
      return html`<dt>${USE_NAMES[use]}</dt><dd>${bars(all, of, (tally) => formatTokens(of(tally)), top)}</dd>`
    })
  const { uses, requests, sent } = all.plain
  return html`<section><h2>Where the tokens go</h2>
<p>All requests together. The system prompt and tool list take ${formatTokens(uses.fixed / requests)} tokens of each, ${formatShare(uses.fixed, sent)} of all that was sent. No pruning can shrink those; fewer tools and MCP servers can.</p>
${LEGEND}<dl class="card">${rows}</dl></section>`
}

function chart(session: SessionGroup): Markup {
  const { plain, pruned } = session.contexts
  const top = [...plain, ...pruned].reduce((most, tokens) => Math.max(most, tokens))
  const curve = (side: "plain" | "pruned"): Markup => {
    const points = session.contexts[side]
      .map((tokens, at) => `${at},${(100 - (100 * tokens) / top).toFixed(1)}`)
      .join(" ")
    return html`<g class="${side}"><polygon points="0,100 ${points} ${plain.length - 1},100"/><polyline points="${points}"/></g>`
  }
  return html`<figure class="card"><figcaption><h3>${oneLine(session.name, TITLE_CHARS) || "Untitled"}</h3><small>${counted(plain.length, "request")}, ${formatDay(session.time)}</small></figcaption>
<small class="top">${formatTokens(top)} tokens</small>
<svg viewBox="0 0 ${plain.length - 1} 100" preserveAspectRatio="none" role="img" aria-label="Tokens in each request, without and with Secateur">${curve("plain")}${curve("pruned")}</svg>
<footer><span>${formatCosts(session)}</span>${change(savedShare(session))}</footer></figure>`
}

function charts(largest: readonly SessionGroup[]): Interpolation {
  const drawn = largest.filter(({ contexts }) => contexts.plain.length >= LEAST_CHARTED).map(chart)
  if (drawn.length === 0) return undefined
  const [open, folded] = [drawn.slice(0, CHARTS_OPEN), drawn.slice(CHARTS_OPEN)]
  return html`<section><h2>Context per request in the largest sessions</h2>${LEGEND}<div class="charts">${open}</div>
${folded.length > 0 && html`<details><summary>${counted(folded.length, "more session")}</summary><div class="charts">${folded}</div></details>`}</section>`
}

function table(heading: string, groups: readonly Group[], unit: "Sessions" | "Requests"): Markup {
  const rows = groups.slice(0, ROWS_SHOWN).map((group) => {
    const { name, sessions, plain, pruned } = group
    const context = [plain, pruned].map((tally) => formatTokens(typicalContext(tally))).join(" → ")
    return html`<tr><th scope="row">${name || "(unknown)"}<td class="wide">${unit === "Sessions" ? sessions : plain.requests}<td class="wide">${context}<td>${formatCosts(group)}<td>${change(savedShare(group))}`
  })
  return html`<div class="card"><table><tr><th>${heading}<th class="wide">${unit}<th class="wide">Typical context<th>Cost<th>Change${rows}</table>
${groups.length > ROWS_SHOWN && html`<small>… and ${groups.length - ROWS_SHOWN} more</small>`}</div>`
}

/** For a forecast of at least one session. */
export function forecastPage(forecast: Forecast): string {
  const { totals, models, largest, worst, from, to } = forecast
  const [main] = totals as [Group]
  const all = totalOf(totals)
  const style = { markup: readFileSync(new URL("page.css", import.meta.url), "utf8") }
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Secateur forecast</title>
<style>${style}</style>
<main>
<header><p class="eyebrow">Context pruning for OpenCode</p>
<h1>${headline(main)}${totals.length > 1 && ` in ${counted(main.sessions, "session")}`}</h1>
<p>${summaryOf(forecast)}, from ${[...new Set([from, to].map(formatDay))].join(" to ")}. The figures are net of rewriting the cache, of the plugin's own prompt, and of fetching again what was cut${all.pruned.fetches > 0 && ` (${counted(all.pruned.fetches, "extra step")})`}.</p></header>
${LEGEND}${cards(forecast)}
${charts(largest)}
${uses(all)}
<section><h2>By model</h2>${table("Model", models, "Sessions")}</section>
<section><h2>By project</h2>${table("Project", projectsOf(forecast), "Sessions")}</section>
<section><h2>Where it loses</h2><p>${lossSentence(forecast)}</p>${worst.length > 0 && table("The worst of them", worst, "Requests")}</section>
<section><h2>What this can and cannot tell</h2>${[subAgentSentence(forecast), ...caveatsOf(forecast)].map((text) => text && html`<p>${text}</p>`)}
<p>To see your own, run <code>npm ci &amp;&amp; npm run forecast</code> in a checkout of opencode-secateur. It needs no API key and changes nothing.</p></section>
</main>
`.markup
}
