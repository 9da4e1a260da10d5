/** The display's icons, drawn as geometry on a 24-unit grid so that every size is crisp. */

type Point = readonly [x: number, y: number];
/** Says whether a point is inked. */
export type Shape = (x: number, y: number) => boolean;

const GRID = 24;
const SAMPLES = 8;

function distanceToSegment(x: number, y: number, [ax, ay]: Point, [bx, by]: Point): number {
  const [dx, dy] = [bx - ax, by - ay];
  const along = Math.min(1, Math.max(0, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy)));
  return Math.hypot(x - ax - along * dx, y - ay - along * dy);
}

function segments(points: Point[]): [Point, Point][] {
  return points.slice(1).map((to, index) => [points[index] as Point, to]);
}

function stroke(width: number, ...points: Point[]): Shape {
  const parts = segments(points);
  return (x, y) => parts.some(([from, to]) => distanceToSegment(x, y, from, to) <= width / 2);
}

export function box(left: number, top: number, right: number, bottom: number, radius: number): Shape {
  return (x, y) => {
    const dx = Math.max(left + radius - x, x - right + radius, 0);
    const dy = Math.max(top + radius - y, y - bottom + radius, 0);
    return Math.hypot(dx, dy) <= radius;
  };
}

function disc(cx: number, cy: number, radius: number): Shape {
  return (x, y) => Math.hypot(x - cx, y - cy) <= radius;
}

/** Angles are degrees clockwise from twelve o'clock. */
function arc(cx: number, cy: number, radius: number, width: number, from: number, to: number): Shape {
  const points = Array.from({ length: 33 }, (_, step): Point => {
    const angle = ((from + ((to - from) * step) / 32) * Math.PI) / 180;
    return [cx + radius * Math.sin(angle), cy - radius * Math.cos(angle)];
  });
  return stroke(width, ...points);
}

function union(...shapes: Shape[]): Shape {
  return (x, y) => shapes.some((shape) => shape(x, y));
}

export function cut(shape: Shape, ...holes: Shape[]): Shape {
  return (x, y) => shape(x, y) && !holes.some((hole) => hole(x, y));
}

function struckOut(shape: Shape): Shape {
  return union(cut(shape, stroke(5.6, [3, 2.5], [21.5, 21])), stroke(2.2, [3, 2.5], [21.5, 21]));
}

// The first six are the dashboard's shapes (gateway/dashboard/src/parts/icon.tsx), larger and bolder for a small panel.
export const icons: Record<string, Shape> = {
  needs_attention: union(stroke(5.2, [12, 3], [12, 12.6]), disc(12, 20.6, 3)),
  failed: union(stroke(4.2, [4.4, 4.4], [19.6, 19.6]), stroke(4.2, [19.6, 4.4], [4.4, 19.6])),
  completed: stroke(4.2, [2.6, 13], [9, 19.4], [21.4, 5.4]),
  working: stroke(3.2, [1.6, 12], [5.8, 12], [9.2, 3.4], [14.8, 20.6], [18.2, 12], [22.4, 12]),
  waiting: union(arc(12, 12, 10.2, 3, 0, 360), stroke(2.8, [12, 6.8], [12, 12.2], [15.4, 14.8])),
  stale: union(...[3.4, 12, 20.6].map((x) => disc(x, 12, 2.8))),
  beacon: union(
    disc(12, 12, 2.7),
    ...[6.4, 10.8].flatMap((radius) => [arc(12, 12, radius, 1.9, 48, 132), arc(12, 12, radius, 1.9, 228, 312)]),
  ),
  wifi: union(disc(12, 19, 2), ...[5.6, 10.4, 15.2].map((radius) => arc(12, 19.6, radius, 2.2, -45, 45))),
  lock: union(
    cut(box(3.5, 10, 20.5, 23, 3), disc(12, 15.2, 1.9), stroke(1.7, [12, 15.2], [12, 18.8])),
    arc(12, 7, 4.8, 2.3, -90, 90),
    stroke(2.3, [7.2, 7], [7.2, 11]),
    stroke(2.3, [16.8, 7], [16.8, 11]),
  ),
  key: cut(
    union(
      disc(7.6, 16.4, 6.4),
      stroke(2.8, [9, 15], [20.4, 3.6]),
      stroke(2.6, [19.4, 4.6], [22, 7.2]),
      stroke(2.6, [15.8, 8.2], [18, 10.4]),
    ),
    disc(6.8, 17.2, 2.3),
  ),
  plug: union(
    stroke(2.2, [8.6, 1.8], [8.6, 7]),
    stroke(2.2, [15.4, 1.8], [15.4, 7]),
    box(4.5, 6.5, 19.5, 11.5, 1.4),
    cut(disc(12, 10.2, 7.5), (_, y) => y < 10.2),
    stroke(2.6, [12, 17], [12, 22.4]),
  ),
  unreachable: struckOut(
    union(disc(6, 14.6, 5), disc(12, 10.6, 6.2), disc(18.6, 15, 4.6), box(6, 13, 18.6, 19.6, 0.1)),
  ),
  muted: struckOut(
    union(disc(12, 8.5, 6.5), box(5.5, 8.5, 18.5, 17, 0.1), box(3, 15.6, 21, 18.6, 1.5), disc(12, 21, 2.1)),
  ),
};

/** Coverage from 0 to 255, row by row. `unit` is the size of a pixel in the shape's own units. */
export function rasterise(shape: Shape, width: number, height: number, unit: number): number[][] {
  const coverage = (column: number, row: number): number => {
    let inked = 0;
    for (let sample = 0; sample < SAMPLES * SAMPLES; sample++) {
      const x = column + ((sample % SAMPLES) + 0.5) / SAMPLES;
      const y = row + (Math.floor(sample / SAMPLES) + 0.5) / SAMPLES;
      if (shape(x * unit, y * unit)) inked++;
    }
    return Math.round((255 * inked) / (SAMPLES * SAMPLES));
  };
  return Array.from({ length: height }, (_, row) =>
    Array.from({ length: width }, (_, column) => coverage(column, row)),
  );
}

export function rasteriseIcon(shape: Shape, size: number): number[][] {
  return rasterise(shape, size, size, GRID / size);
}
