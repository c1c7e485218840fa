// Facts about providers' prompt caches, as their documentation gives them.

const MINUTE = 60_000

/** Milliseconds for which a cache is presumed to last, until reported usage shows otherwise. */
export const CACHE_LIFETIME = { breakpoints: 5 * MINUTE, prefix: 60 * MINUTE }

/** Providers cache no prompt of fewer tokens than this. */
export const SMALLEST_CACHED_PROMPT = 4096

/** A breakpoint cache is searched for an older entry this many blocks back from the newest step. */
export const LOOKBACK_BLOCKS = 20

/** The price of a cache read against plain input, where a model lists none. */
export const USUAL_READ_SHARE = 0.1
