import type { Gamut, Point } from "./resources.ts";

/** Hue's gamut C, for a light that does not say what it can show. */
const USUAL_GAMUT: Gamut = {
  red: { x: 0.6915, y: 0.3083 },
  green: { x: 0.17, y: 0.7 },
  blue: { x: 0.1532, y: 0.0475 },
};

/** The CIE xy of `#rrggbb`, by the wide-gamut matrix that Hue recommends. Black has none. */
export function pointOf(hex: string): Point {
  const [red = 0, green = 0, blue = 0] = [1, 3, 5].map((at) => {
    const value = Number.parseInt(hex.slice(at, at + 2), 16) / 255;
    return value > 0.04045 ? ((value + 0.055) / 1.055) ** 2.4 : value / 12.92;
  });
  const x = red * 0.664511 + green * 0.154324 + blue * 0.162028;
  const y = red * 0.283881 + green * 0.668433 + blue * 0.047685;
  const z = red * 0.000088 + green * 0.07231 + blue * 0.986039;
  return { x: x / (x + y + z), y: y / (x + y + z) };
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

function nearestOnEdge(point: Point, from: Point, to: Point): Point {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const along = ((point.x - from.x) * dx + (point.y - from.y) * dy) / (dx * dx + dy * dy);
  const share = Math.min(1, Math.max(0, along));
  return { x: from.x + share * dx, y: from.y + share * dy };
}

/** The nearest colour that the light can show, to the four places that the bridge keeps. */
export function fitToGamut(point: Point, { red, green, blue }: Gamut = USUAL_GAMUT): Point {
  const edges = [
    [red, green],
    [green, blue],
    [blue, red],
  ] as const;
  const inside = edges.every(
    ([from, to]) => (to.x - from.x) * (point.y - from.y) >= (to.y - from.y) * (point.x - from.x),
  );
  const fitted = inside
    ? point
    : edges
        .map(([from, to]) => nearestOnEdge(point, from, to))
        .reduce((best, next) => (distance(point, next) < distance(point, best) ? next : best));
  return { x: Number(fitted.x.toFixed(4)), y: Number(fitted.y.toFixed(4)) };
}
