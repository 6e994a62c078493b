import { signal } from "@preact/signals";
import { ChevronRight, SearchX } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { place, shift } from "../place";
import type { Handle, Row } from "../protocol";
import { rpc } from "../rpc";
import { type Asked, frame, useAnswer } from "../session";
import { Empty } from "./basics";
import { useLongList } from "./useLongList";

const ROW_HEIGHT = 26;
/** Rows are fetched three blocks at a time: those in sight, and one more each way. */
const BLOCK = 100;

/** Undefined until the user folds something, and the server chooses meanwhile. */
const open = signal<Handle[] | undefined>(undefined);

export function useWindow() {
  const [offset, setOffset] = useState(0);
  return { page: { offset, limit: 3 * BLOCK }, setOffset };
}

function Cells({ row }: { row: Row }) {
  const { name, is_named, kinds, state } = row.label;
  return (
    <>
      {name && <span class={is_named ? "name" : "name borrowed"}>{name}</span>}
      <span class="handle">{row.entity}</span>
      {state && <span class="chip">{state}</span>}
      {row.values?.some(Boolean) ? (
        <span class="detail mono">{row.values.filter(Boolean).join("  ")}</span>
      ) : (
        <span class="detail">{kinds.join(" · ")}</span>
      )}
    </>
  );
}

interface Props {
  label: string;
  asked: Asked<{ total: number; rows: Row[] }>;
  setOffset: (offset: number) => void;
  /** A row to scroll to. */
  revealed?: { index: number };
  onFold?: (row: Row) => void;
}

export function EntityList({ label, asked, setOffset, revealed, onFold }: Props) {
  const { total = 0, rows: fetched = [] } = asked.data ?? {};
  const start = Number(asked.params?.offset ?? 0);
  const list = useLongList(total, ROW_HEIGHT);
  const first = list.rows[0]?.index ?? 0;
  useLayoutEffect(() => setOffset(Math.max(Math.floor(first / BLOCK) - 1, 0) * BLOCK), [first, setOffset]);

  // A row that is walked or scrolled to may not be here yet.
  const wanted = useRef<number>(null);
  const shown = useRef(revealed);
  useLayoutEffect(() => {
    const row = wanted.current === null ? undefined : fetched[wanted.current - start];
    if (row) {
      wanted.current = null;
      shift({ entity: row.entity });
    }
    if (revealed && revealed !== shown.current && revealed.index < total) {
      shown.current = revealed;
      list.show(revealed.index);
    }
  });

  const selected = place.value.entity;
  const onKeyDown = (event: KeyboardEvent) => {
    const found = fetched.findIndex((row) => row.entity === place.value.entity);
    const [row, at] = [fetched[found], wanted.current ?? (found < 0 ? -1 : start + found)];
    const parent = fetched.findLastIndex(
      (above, index) => index < found && (above.depth ?? 0) < (row?.depth ?? 0),
    );
    const targets: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + list.rowsInSight,
      PageUp: at - list.rowsInSight,
      Home: 0,
      End: total - 1,
      ArrowRight: row?.is_open ? at + 1 : at,
      ArrowLeft: parent < 0 ? at : start + parent,
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    if (row && event.key === (row.is_open ? "ArrowLeft" : "ArrowRight")) return onFold?.(row);
    const index = Math.min(Math.max(target, 0), total - 1);
    const next = fetched[index - start];
    wanted.current = next ? null : index;
    if (next) shift({ entity: next.entity });
    list.show(index);
  };
  const onClick = (event: MouseEvent) => {
    const target = event.target as Element;
    const row = fetched.find(({ entity }) => `row-${entity}` === target.closest(".row")?.id);
    if (row && (target.closest(".fold") || event.detail === 2)) onFold?.(row);
    else if (row) shift({ entity: row.entity });
  };

  return (
    <div
      ref={list.scroller}
      class="list"
      role="tree"
      aria-label={label}
      aria-activedescendant={selected && `row-${selected}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onClick={onClick}
    >
      {asked.data?.total === 0 && <Empty icon={SearchX} title="No entities" />}
      <div class="rows" style={{ height: `${list.height}px` }}>
        {list.rows.map(({ index, top }) => {
          const row = fetched[index - start];
          const style = { top: `${top}px`, paddingLeft: `${6 + 14 * Math.min(row?.depth ?? 0, 16)}px` };
          if (!row) return <div key={index} class="row pending" style={style} />;
          return (
            // biome-ignore lint/a11y/useFocusableInteractive: the tree keeps the focus, and names its active row
            <div
              key={index}
              id={`row-${row.entity}`}
              class="row"
              style={style}
              role="treeitem"
              aria-level={(row.depth ?? 0) + 1}
              aria-selected={row.entity === selected}
              aria-expanded={row.is_open ?? undefined}
            >
              <span class="fold">{typeof row.is_open === "boolean" && <ChevronRight size={13} />}</span>
              <Cells row={row} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

export function Tree() {
  const { page, setOffset } = useWindow();
  const tree = useAnswer("sinew.tree", { ...page, open: open.value, frame: frame.value });
  const [revealed, setRevealed] = useState<{ index: number }>();
  const entity = place.value.entity;
  useEffect(() => {
    if (!entity || document.getElementById(`row-${entity}`)) return;
    const params = { reveal: entity, open: open.peek(), limit: 0, frame: frame.peek() };
    const reveal = async () => {
      const answer = await rpc("sinew.tree", params);
      if (answer.revealed === null || place.peek().entity !== entity) return;
      open.value = answer.open;
      setRevealed({ index: answer.revealed });
    };
    reveal().catch(() => {});
  }, [entity]);
  const fold = ({ entity, is_open }: Row) => {
    const others = (open.value ?? tree.data?.open ?? []).filter((other) => other !== entity);
    if (typeof is_open === "boolean") open.value = is_open ? others : [...others, entity];
  };
  return (
    <EntityList label="Entity tree" asked={tree} setOffset={setOffset} revealed={revealed} onFold={fold} />
  );
}
