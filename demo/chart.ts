// Draws the size of each request as an SVG, in colours that read on a light and on a dark page.
import { formatDollars } from "../lib/common/format.ts"

export type Series = { name: string; tokens: number[]; dollars: number }

const [WIDTH, HEIGHT] = [760, 340]
const PLOT = { left: 52, right: 630, top: 44, bottom: 296 }
const [INK, PLAIN, PRUNED] = ["#767d86", "#c9622b", "#1f9459"]
const TOKENS_PER_RULE = 25_000
const REQUESTS_PER_TICK = 10

const multiples = (step: number, upTo: number): number[] =>
  Array.from({ length: Math.floor(upTo / step) + 1 }, (_, at) => at * step)

export function chart(plain: Series, pruned: Series): string {
  const requests = Math.max(plain.tokens.length, pruned.tokens.length)
  const ceiling = Math.ceil(Math.max(...plain.tokens, ...pruned.tokens) / TOKENS_PER_RULE) * TOKENS_PER_RULE
  const x = (request: number): number =>
    Math.round(PLOT.left + ((PLOT.right - PLOT.left) * (request - 1)) / (requests - 1))
  const y = (tokens: number): number => Math.round(PLOT.bottom - ((PLOT.bottom - PLOT.top) * tokens) / ceiling)

  const rules = multiples(TOKENS_PER_RULE, ceiling).flatMap((tokens) => [
    `<path d="M${PLOT.left} ${y(tokens)}H${PLOT.right}" stroke="${INK}" stroke-opacity="${tokens === 0 ? 0.8 : 0.25}"/>`,
    `<text x="${PLOT.left - 8}" y="${y(tokens) + 4}" text-anchor="end">${tokens === 0 ? 0 : `${tokens / 1000}k`}</text>`,
  ])
  const ticks = [1, ...multiples(REQUESTS_PER_TICK, requests).slice(1)].map(
    (request) => `<text x="${x(request)}" y="${PLOT.bottom + 18}" text-anchor="middle">${request}</text>`,
  )
  const line = ({ name, tokens, dollars }: Series, colour: string): string[] => {
    const points = tokens.map((size, at) => `${x(at + 1)},${y(size)}`).join(" ")
    const end = y(tokens.at(-1) ?? 0)
    return [
      `<polygon points="${x(1)},${y(0)} ${points} ${x(tokens.length)},${y(0)}" fill="${colour}" fill-opacity="0.1"/>`,
      `<polyline points="${points}" fill="none" stroke="${colour}" stroke-width="2.5" stroke-linejoin="round"/>`,
      `<text x="${PLOT.right + 10}" y="${end}" fill="${colour}" font-weight="600">${name}</text>`,
      `<text x="${PLOT.right + 10}" y="${end + 17}" fill="${colour}">${formatDollars(dollars)} in all</text>`,
    ]
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" height="${HEIGHT}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="${INK}">`,
    "<title>Tokens in each request of one scripted session, with and without Secateur</title>",
    `<text x="${PLOT.left}" y="22" font-size="15" font-weight="600">Context per request, in tokens</text>`,
    `<text x="${(PLOT.left + PLOT.right) / 2}" y="${HEIGHT - 6}" text-anchor="middle">Request of the demo session</text>`,
    ...rules,
    ...ticks,
    ...line(plain, PLAIN),
    ...line(pruned, PRUNED),
    "</svg>\n",
  ].join("\n")
}
