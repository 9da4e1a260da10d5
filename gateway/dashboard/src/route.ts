import { useEffect, useState } from "preact/hooks";
import { queryString } from "./api.ts";

/** `#/view/part?name=value`. It is all in the fragment, so every view can be bookmarked and no server sees it. */
export interface Route {
  view: string;
  part: string;
  query: Record<string, string>;
}

export function currentRoute(): Route {
  const [path = "", query] = location.hash.split("?");
  const [, view = "", part = ""] = path.split("/");
  return { view, part, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export const linkTo = (path: string, query: Route["query"] = {}): string => `#/${path}${queryString(query)}`;

/** Goes to a route without adding a step to the browser's history. */
export function replaceRoute(path: string, query: Route["query"] = {}): void {
  location.replace(linkTo(path, query));
}
