// Sums and searches over numbers.

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0)

/** The smallest count below `most` that is `enough`, or else `most`. If a count is enough, larger ones must be too. */
export function binarySearch(most: number, enough: (count: number) => boolean): number {
  let [low, high] = [0, most]
  while (low < high) {
    const middle = (low + high) >> 1
    if (enough(middle)) high = middle
    else low = middle + 1
  }
  return low
}

/** As `binarySearch`, for where none is usually enough: that is tried first. */
export const searchFromNone = (most: number, enough: (count: number) => boolean): number =>
  most === 0 || enough(0) ? 0 : binarySearch(most, enough)
