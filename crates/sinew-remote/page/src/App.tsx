import { signal } from "@preact/signals";
import {
  Activity,
  Boxes,
  Columns2,
  Database,
  History,
  Keyboard,
  ListTree,
  Moon,
  Pause,
  Play,
  RedoDot,
  ScanSearch,
  StepForward,
  Sun,
  Undo2,
  Waypoints,
} from "lucide-preact";
import { useEffect } from "preact/hooks";
import {
  goLive,
  scrub,
  stepFrame,
  stepSystem,
  theme,
  toggleBlame,
  togglePause,
  toggleTheme,
  undo,
} from "./commands";
import { counted, sentence } from "./format";
import { Banners } from "./parts/Banners";
import { Button, Dialog, Link } from "./parts/basics";
import { Scrubber } from "./parts/Scrubber";
import { go, place } from "./place";
import { canControl, connection, status, toast } from "./session";
import { Compare } from "./views/Compare";
import { Entities } from "./views/Entities";
import { Resources } from "./views/Resources";
import { Schedule } from "./views/Schedule";
import { Storage } from "./views/Storage";
import { Timeline } from "./views/Timeline";

const VIEWS = [
  { id: undefined, name: "Entities", Icon: ListTree, View: Entities },
  { id: "graph", name: "Graph", Icon: Waypoints, View: Entities },
  { id: "resources", name: "Resources", Icon: Boxes, View: Resources },
  { id: "storage", name: "Storage", Icon: Database, View: Storage },
  { id: "timeline", name: "Timeline", Icon: History, View: Timeline },
  { id: "compare", name: "Compare", Icon: Columns2, View: Compare },
  { id: "schedule", name: "Schedule", Icon: Activity, View: Schedule },
] as const;

const views = () => VIEWS.filter(({ id }) => id !== "schedule" || status.value?.is_program);
const isHelpOpen = signal(false);

function findQueryBox() {
  if (place.value.view && place.value.view !== "graph") go({ view: undefined });
  setTimeout(() => document.getElementById("query")?.focus());
}

const KEYS: [key: string, does: string, run: () => unknown][] = [
  ["/", "Type a query", findQueryBox],
  ["p", "Pause or resume", togglePause],
  ["n", "Run the next frame", stepFrame],
  ["s", "Run the next system", stepSystem],
  [",", "Look a frame back", () => scrub(-1)],
  [".", "Look a frame on", () => scrub(1)],
  ["l", "Return to the live world", goLive],
  ["b", "Arm or disarm blame", toggleBlame],
  ["u", "Undo the last edit", undo],
  ["t", "Switch between light and dark", toggleTheme],
  ["?", "Show these keys", () => (isHelpOpen.value = true)],
];

function onKey(event: KeyboardEvent) {
  const typing = "dialog, textarea, select, input:not([type=checkbox], [type=range])";
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).closest(typing)) return;
  const view = views()[Number(event.key) - 1];
  const run = view ? () => go({ view: view.id }) : KEYS.find(([key]) => key === event.key)?.[2];
  if (!run) return;
  event.preventDefault();
  run();
}

function Help() {
  const rows = [
    ["1 – 7", "Go to a view"],
    ["↑ ↓ ← →", "Walk, fold and unfold the tree"],
    ["↑ ↓", "In a number: add or take away 1, or 10 with Shift"],
    ["Enter", "In a field: set it. Esc keeps the old value"],
    ...KEYS,
  ] as const;
  return (
    <Dialog title="Keys" onClose={() => (isHelpOpen.value = false)}>
      <dl class="keys">
        {rows.map(([key, does]) => (
          <div key={key}>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}

function Toolbar() {
  const now = status.value;
  const isHeld = !canControl.value;
  return (
    <div class="toolbar">
      {now?.is_read_only && <span class="chip">read-only</span>}
      {now && !now.is_read_only && (
        <>
          <div class="group">
            <Button
              icon={now.is_paused ? Play : Pause}
              hotkey="p"
              label={now.is_paused ? "Resume" : "Pause"}
              look={now.is_paused ? "primary steady" : "steady"}
              isSpelled
              disabled={isHeld}
              onClick={togglePause}
            />
            <Button
              icon={StepForward}
              hotkey="n"
              label="Step a frame"
              disabled={isHeld}
              onClick={stepFrame}
            />
            <Button
              icon={RedoDot}
              hotkey="s"
              label="Step a system"
              disabled={isHeld || !now.has_schedule}
              onClick={stepSystem}
            />
          </div>
          <Button
            icon={Undo2}
            hotkey="u"
            label={`Undo ${now.undo ?? ""}`.trim()}
            disabled={isHeld || !now.undo}
            onClick={undo}
          />
        </>
      )}
      {now?.is_program && (
        <Button
          icon={ScanSearch}
          hotkey="b"
          label="Blame"
          isSpelled
          pressed={!!now.blame}
          onClick={toggleBlame}
        />
      )}
      <Button
        icon={theme.value === "dark" ? Sun : Moon}
        hotkey="t"
        label="Switch theme"
        look="quiet"
        onClick={toggleTheme}
      />
      <Button
        icon={Keyboard}
        hotkey="?"
        label="Keys"
        look="quiet"
        onClick={() => (isHelpOpen.value = true)}
      />
    </div>
  );
}

export function App() {
  useEffect(() => addEventListener("keydown", onKey), []);
  const now = status.value;
  const title = now?.title;
  useEffect(() => {
    document.title = title ? `${title} · Sinew` : "Sinew";
  }, [title]);
  const current = views().find(({ id }) => id === place.value.view) ?? VIEWS[0];
  const state =
    connection.value !== "connected"
      ? "gone"
      : !now?.is_program
        ? "files"
        : now.is_paused
          ? "paused"
          : "running";
  return (
    <div class="app">
      <header class="top">
        <div class="brand">
          <span class={`light ${state}`} title={state} />
          <h1>{title ?? "Sinew"}</h1>
          {now && <span class="faint">{counted(now.entities, "entity", "entities")}</span>}
        </div>
        <nav aria-label="Views">
          {views().map(({ id, name, Icon }) => (
            <Link key={name} to={{ view: id }} title={name} isCurrent={id === current.id}>
              <Icon size={15} />
              <span>{name}</span>
            </Link>
          ))}
        </nav>
        <Toolbar />
      </header>
      <Banners />
      <main class={state === "gone" ? "stale" : undefined}>{now && <current.View />}</main>
      <Scrubber />
      <div role="status">
        {toast.value && (
          <p class={toast.value.isError ? "toast bad" : "toast"}>{sentence(toast.value.text)}</p>
        )}
      </div>
      {isHelpOpen.value && <Help />}
    </div>
  );
}
