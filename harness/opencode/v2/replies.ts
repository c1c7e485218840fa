// Takes results out of the envelopes and pages in which OpenCode 2.x's API sends them.
import type { HostProject } from "../driver.ts"

type Api = HostProject["api"]

interface Page<Item> {
  data: Item[]
  cursor: { next?: string }
}

const LARGEST_PAGE = 200

export function unwrapped(api: Api): Api {
  return async <Result>(method: string, path: string, body?: object) =>
    (await api<{ data: Result } | undefined>(method, path, body))?.data as Result
}

/** The cursor carries the query to later pages. */
export async function allPages<Item>(api: Api, path: string, query: string): Promise<Item[]> {
  const { data, cursor } = await api<Page<Item>>("GET", `${path}?limit=${LARGEST_PAGE}&${query}`)
  if (data.length < LARGEST_PAGE || !cursor.next) return data
  return [...data, ...(await allPages<Item>(api, path, `cursor=${encodeURIComponent(cursor.next)}`))]
}
