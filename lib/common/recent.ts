// Keeps a map to the entries that were used last.

/** Sets an entry as the newest, and drops the oldest where that makes more than `most`. */
export function setNewest<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, most: number): void {
  // A map keeps insertion order, so the first key is the one unused for longest.
  map.delete(key)
  map.set(key, value)
  if (map.size > most) map.delete(map.keys().next().value as Key)
}
