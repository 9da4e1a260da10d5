/** A short name for a text: 32-bit FNV-1a. It only tells a handful of things apart, and `crypto` is slow to load. */
export function digest(whole: string): string {
  const part = `${whole.length}${whole.slice(0, 4096)}`;
  let hash = 0x811c9dc5;
  for (let index = 0; index < part.length; index++) hash = Math.imul(hash ^ part.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36);
}
