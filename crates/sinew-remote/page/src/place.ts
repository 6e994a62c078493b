// Where the user is: the view, the selection, the query and the frame. It lives in the address bar.
import { signal } from "@preact/signals";

const KEYS = ["view", "entity", "query", "frame", "owner", "type", "path", "from", "to"] as const;

/** `owner`, `type` and `path` name the field that is plotted and blamed. A resource's has no owner. */
export type Place = Partial<Record<(typeof KEYS)[number], string>>;

function read(): Place {
  const params = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.map((key) => [key, params.get(key) || undefined]));
}

export const place = signal(read());
addEventListener("popstate", () => {
  place.value = read();
});

export function address(change: Place): string {
  const entries = Object.entries({ ...place.peek(), ...change }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries as [string, string][])}`;
}

let pending = 0;

/** Moves without a step for the Back button. Browsers limit how often the address may change, so that waits a moment. */
export function shift(change: Place) {
  place.value = { ...place.peek(), ...change };
  clearTimeout(pending);
  pending = setTimeout(() => history.replaceState(null, "", address({})), 100);
}

export function go(change: Place) {
  history.replaceState(null, "", address({}));
  history.pushState(null, "", address(change));
  shift(change);
}

export function toEntity(entity: string): Place {
  return { view: place.peek().view === "graph" ? "graph" : undefined, entity };
}

export function toQuery(query: string): Place {
  return { view: undefined, query };
}
