// What the server's methods answer.

export type Handle = string;
export type Frame = number | "break";

export interface Writer {
  role: "program" | "inspector" | "schedule" | "system" | "commands" | "observer";
  name: string;
  text: string;
  source: string | null;
  within: string[];
}

export interface Status {
  title: string;
  is_program: boolean;
  is_read_only: boolean;
  entities: number;
  frame: number;
  frames: [number, number] | null;
  labels: string[];
  is_paused: boolean;
  has_schedule: boolean;
  next_system: string | null;
  is_recording: boolean;
  is_timing: boolean;
  blame: { since: number; only: Handle[] | null } | null;
  breakpoints: { text: string; matching: number }[];
  hit: {
    text: string;
    frame: number;
    by: Writer;
    total: number;
    entities: Handle[];
    has_moment: boolean;
  } | null;
  undo: string | null;
  trouble: string | null;
}

export interface Row {
  entity: Handle;
  label: {
    name: string | null;
    is_named: boolean;
    kinds: string[];
    state: "dead" | "prefab" | "disabled" | null;
  };
  depth?: number;
  is_open?: boolean | null;
  values?: (string | null)[];
}

export type Control =
  | { kind: "tag" | "fixed" | "json" | "flag" | "text" | "group" }
  | { kind: "number"; is_whole: boolean; min: number | null; max: number | null }
  | { kind: "entity"; title: string; is_alive: boolean }
  | { kind: "choice"; variants: [name: string, json: string][] }
  | { kind: "list"; item: string | null };

export interface Field {
  label: string;
  path: string;
  control: Control;
  text: string;
  toggle: string | null;
  is_removable: boolean;
  other: string | null;
  fields: Field[];
  more: number;
}

export interface Item {
  name: string;
  is_editable: boolean;
  json: string | null;
  field: Field;
}

export interface Mention {
  entity: Handle;
  title: string;
}

export interface Sheet {
  entity: Handle;
  name: string | null;
  nickname: string | null;
  path: string;
  table: number;
  row: number;
  items: Item[];
  links: { relation: string; label: string; target: Mention; value: string; place: string }[];
  more_links: number;
  linked_from: { label: string; total: number; sources: Mention[]; query: string }[];
}

export interface Line {
  sign: "+" | "-" | "~";
  is_detail: boolean;
  entity: Handle | null;
  what: string;
  before: string | null;
  after: string | null;
}

export interface Write {
  frame: number;
  is_after_frame: boolean;
  by: Writer;
  name: string | null;
  path: string;
  change: Line;
}

export interface Branch {
  relation: string;
  entity?: Handle;
  title: string;
  query?: string | null;
  branches: Branch[];
}

export interface System {
  path: string;
  name: string;
  is_on: boolean;
  runs: number;
  skips: number;
  reads: string[];
  writes: string[];
  queries: string[];
}

export interface Timed {
  schedule: string;
  path: string;
  microseconds: number[];
}

export interface StoredType {
  kind: "component" | "relation" | "resource";
  name: string;
  label: string;
  sample: string;
}

export interface Answers {
  "sinew.status": Status;
  "sinew.tree": { total: number; rows: Row[]; open: Handle[]; revealed: number | null };
  "sinew.query": { total: number; rows: Row[]; columns: string[] };
  "sinew.why_not": { term: string; reason: string }[];
  "sinew.complete": { word: string; choices: { text: string; note: string }[] };
  "sinew.entity": Sheet;
  "sinew.resources": { items: Item[] };
  "sinew.types": StoredType[];
  "sinew.graph": { title: string; outgoing: Branch[]; incoming: Branch[] };
  "sinew.storage": {
    living: number;
    recycled: number;
    total: number;
    bytes: number;
    tables: { number: number; components: string[]; rows: number; bytes: number; query: string }[];
    components: { name: string; storage: string; holders: number; query: string }[];
    relations: { name: string; links: number; query: string }[];
    events: { name: string; held: number }[];
    readers: { name: string; reads: string; backlog: number }[];
  };
  "sinew.schedule": {
    name: string | null;
    phases: { path: string; is_on: boolean; fixed_step: number | null; systems: System[] }[];
    times: { frames: number[]; systems: Timed[] } | null;
  };
  "sinew.diff": {
    total: number;
    spawned: number;
    despawned: number;
    changed: number;
    resources: number;
    entries: { lines: Line[]; more: number }[];
  };
  "sinew.why_different": { total: number; causes: { text: string; entity: Handle | null }[] };
  "sinew.plot": { frames: number[]; values: (number | null)[]; is_whole: boolean };
  "sinew.blame": { since: number; is_blind: boolean; writes: Write[] };
  "sinew.step_system": { system: string | null; ran: boolean; errors: string[] };
  "sinew.undo": { undone: string };
  "world.spawn_entity": { handle: Handle };
}

export type Answer<Method> = Method extends keyof Answers ? Answers[Method] : unknown;
