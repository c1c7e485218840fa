// Finds the places in many texts that best answer a query. Nothing is kept from one query to the next.
//
// 1. Places that hold the whole phrase come first.
// 2. One scan for each term finds the places where the most and the rarest terms stand close together.
// 3. MiniSearch ranks the best of those. Indexing a whole history would take it many seconds.

import { sum } from "../common/numbers.ts"
import { normalize, offsetsOf, parseQuery, type Query, splitsWord, wordsOf } from "./query.ts"

/** A term in the `title`, such as a file's name or a command, counts for every place in the text. */
export type Searchable = { title: string; text: string }

/** `from` and `to` are offsets in the normalized text of the source with that index. */
export type Match = { source: number; from: number; to: number; exact: boolean }

export const MOST_MATCHES = 300
/** How far apart the words of one match may stand, which is a few lines of code. */
const NEAR_CHARS = 240
/** Matches that stand closer than this count as one. */
const SAME_PLACE_CHARS = 60
/** Enough to hold the word at which a window ends. */
const WORD_CHARS = 30
/** The share of its score that the widest window loses. */
const WIDTH_COST = 0.1
/** A place is left out if it scores less than this share of the best. */
const LEAST_SHARE = 0.6

type NormalizedText = Searchable & { lowerCase: string }
type ScoredMatch = Match & { score: number }

const bestFirst = (a: ScoredMatch, b: ScoredMatch): number => b.score - a.score

/** Whole words beat parts of words. Texts take turns, so that one noisy log cannot crowd out the rest. */
function findPhrase({ text, lowerCase }: NormalizedText, source: number, { phrase }: Query): ScoredMatch[] {
  const [whole, partial]: [ScoredMatch[], ScoredMatch[]] = [[], []]
  for (const { index: from, 0: found } of lowerCase.matchAll(phrase)) {
    const to = from + found.length
    const list = splitsWord(text, from) || splitsWord(text, to) ? partial : whole
    const last = list.at(-1)
    if (list.length === MOST_MATCHES) continue
    if (last && from - last.from < SAME_PLACE_CHARS && !text.slice(last.from, from).includes("\n")) continue
    list.push({ source, from, to, exact: true, score: (list === whole ? MOST_MATCHES : 0) - list.length })
    if (whole.length === MOST_MATCHES) break
  }
  return [...whole, ...partial]
}

/** For each term: its offsets in the text, and whether the title has it. */
type Occurrences = { offsets: number[]; inTitle: boolean }[]

const occurrencesIn = ({ title, text, lowerCase }: NormalizedText, { terms }: Query): Occurrences =>
  terms.map((term) => ({
    offsets: offsetsOf(term, text, lowerCase),
    inTitle: offsetsOf(term, title, title.toLowerCase()).length > 0,
  }))

/**
 * Slides a window over the occurrences, and keeps the best of those windows that overlap.
 * A window scores the weights of its terms, less a little for its width.
 */
function findClusters(
  occurrences: Occurrences,
  source: number,
  weights: readonly number[],
  least: number,
): ScoredMatch[] {
  const weightOf = (terms: Occurrences): number => sum(terms.map((each) => weights[occurrences.indexOf(each)] ?? 0))
  if (weightOf(occurrences.filter(({ offsets, inTitle }) => inTitle || offsets.length > 0)) < least) return []
  // Packing the term into the offset lets a typed array sort them, which is many times faster than objects.
  const count = occurrences.length
  const packed: number[] = []
  for (const [term, { offsets }] of occurrences.entries()) for (const at of offsets) packed.push(at * count + term)

  const latest = occurrences.map(() => Number.NEGATIVE_INFINITY)
  const clusters: ScoredMatch[] = []
  for (const each of new Float64Array(packed).sort()) {
    const to = Math.floor(each / count)
    latest[each % count] = to
    let from = to
    let weight = 0
    for (let term = 0; term < count; term++) {
      if (!occurrences[term]?.inTitle) {
        const offset = latest[term] as number
        if (to - offset > NEAR_CHARS) continue
        from = Math.min(from, offset)
      }
      weight += weights[term] as number
    }
    if (weight < least) continue
    const score = weight * (1 - (WIDTH_COST * (to - from)) / NEAR_CHARS)
    const last = clusters.at(-1)
    const cluster = { source, from, to: to + 1, exact: false, score }
    if (!last || from > last.to + SAME_PLACE_CHARS) clusters.push(cluster)
    else if (score > last.score) clusters[clusters.length - 1] = cluster
  }
  return clusters
}

async function rank(
  candidates: readonly ScoredMatch[],
  sources: readonly NormalizedText[],
  query: Query,
): Promise<Match[]> {
  const { default: MiniSearch } = await import("minisearch")
  const index = new MiniSearch({ fields: ["title", "text"], tokenize: wordsOf })
  for (const [id, { source, from, to }] of candidates.entries()) {
    const { title, text } = sources[source] as NormalizedText
    index.add({ id, title, text: text.slice(from, to + WORD_CHARS) })
  }
  // The index sees the candidates alone. Their own scores know how rare a term is in the whole history, so they weigh more.
  const boostDocument = (id: number): number => (candidates[id] as ScoredMatch).score ** 4
  return index
    .search(query.terms.join(" "), { tokenize: (terms) => terms.split(" "), prefix: true, boostDocument })
    .map(({ id }) => candidates[id] as ScoredMatch)
}

/** The places where the terms stand together, the best first. Beside a match of the phrase, they need every term. */
function findNear(
  occurrences: readonly Occurrences[],
  weights: readonly number[],
  exact: readonly Match[],
): ScoredMatch[] {
  let least = exact.length > 0 ? sum(weights) : 0
  const clusters = occurrences.flatMap((each, source) => {
    const found = findClusters(each, source, weights, least).sort(bestFirst).slice(0, MOST_MATCHES)
    least = Math.max(least, LEAST_SHARE * (found[0]?.score ?? 0))
    return found
  })
  const best = clusters.sort(bestFirst)[0]?.score ?? 0
  const isNew = ({ source, from, to }: Match): boolean =>
    !exact.some((match) => match.source === source && from < match.to && to > match.from)
  return clusters.slice(0, MOST_MATCHES).filter((each) => each.score >= LEAST_SHARE * best && isNew(each))
}

export type Findings = {
  /** At most `MOST_MATCHES`, the best first. Among equals, the earlier text comes first. */
  matches: Match[]
  /** Where nothing holds the phrase, the words of the query that no text has. A pair of characters may be no word. */
  missing: string[]
}

export async function findMatches(texts: readonly Searchable[], typed: string): Promise<Findings> {
  const query = parseQuery(typed)
  const sources = texts.map((each): NormalizedText => {
    const text = normalize(each.text)
    return { title: normalize(each.title), text, lowerCase: text.toLowerCase() }
  })
  const exact = sources.flatMap((each, source) => findPhrase(each, source, query)).sort(bestFirst)
  if (exact.length >= MOST_MATCHES) return { matches: exact.slice(0, MOST_MATCHES), missing: [] }

  const occurrences = sources.map((each) => occurrencesIn(each, query))
  const counts = query.terms.map((_, term) => sum(occurrences.map((each) => each[term]?.offsets.length ?? 0)))
  const windows = sum(sources.map(({ text }) => text.length)) / NEAR_CHARS
  const weights = counts.map((count) => Math.log(2 + windows / (1 + count)))
  // Only the starts of words were counted, and `hub` is in `github` all the same.
  const isNowhere = (term: number): boolean =>
    counts[term] === 0 && !sources.some(({ lowerCase }) => lowerCase.includes(query.terms[term] as string))
  const near = findNear(occurrences, weights, exact)
  return {
    matches: [...exact, ...(near.length > 0 ? await rank(near, sources, query) : [])].slice(0, MOST_MATCHES),
    missing: query.words.filter((word, term) => exact.length === 0 && word.length > 2 && isNowhere(term)),
  }
}
