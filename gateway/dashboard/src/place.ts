import { useEffect, useMemo } from "preact/hooks";

const PLACES_KEPT = 20;

/** What a view keeps for one step of the browser's history, so that Back finds it as it was left. */
export interface Place<T> {
  id: number;
  top: number;
  data?: T;
}

let places: Place<unknown>[] = [];

function currentPlace(): Place<unknown> {
  const known = places.find(({ id }) => id === history.state);
  if (known) return known;
  const place = { id: Math.random(), top: 0 };
  history.replaceState(place.id, "");
  places = [place, ...places].slice(0, PLACES_KEPT);
  return place;
}

/** Scrolls back to where the person was, so the view must draw the place's `data` at once. `query` is the route's. */
export function usePlace<T>(query: object): Place<T> {
  const place = useMemo(currentPlace, [query]);
  useEffect(() => {
    const { id, top } = place;
    // After the frame's own effect, which scrolls a new view to its top.
    if (top > 0) queueMicrotask(() => scrollTo(0, top));
    function follow(): void {
      if (history.state === id) place.top = scrollY;
    }
    addEventListener("scroll", follow);
    return () => removeEventListener("scroll", follow);
  }, [place]);
  return place as Place<T>;
}
