import { observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Firefox cannot lay out a box much taller than this. In a longer list, a pixel of scrolling stands for more. */
const TALLEST = 16_000_000;

/** Says which rows of a list are in sight, and where to put them. */
export function useLongList(count: number, rowHeight: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const room = scroller.current?.clientHeight ?? 0;
  const height = Math.min(count * rowHeight, TALLEST);
  const scale = useRef(1);
  scale.current = height < TALLEST ? 1 : (count * rowHeight - room) / (height - room);

  const [list] = useState(
    () =>
      new Virtualizer<HTMLDivElement, HTMLElement>({
        count,
        overscan: 12,
        estimateSize: () => rowHeight,
        getScrollElement: () => scroller.current,
        observeElementRect,
        observeElementOffset: ({ scrollElement }, report) => {
          const listener = () => {
            report((scrollElement?.scrollTop ?? 0) * scale.current, false);
            redraw({});
          };
          scrollElement?.addEventListener("scroll", listener, { passive: true });
          return () => scrollElement?.removeEventListener("scroll", listener);
        },
        scrollToFn: (offset, _, { scrollElement }) =>
          scrollElement?.scrollTo({ top: offset / scale.current }),
        onChange: () => redraw({}),
      }),
  );
  list.setOptions({ ...list.options, count });
  useLayoutEffect(() => list._didMount(), [list]);
  useLayoutEffect(() => list._willUpdate());

  const offset = list.scrollOffset ?? 0;
  const rows = list
    .getVirtualItems()
    .map(({ index, start }) => ({ index, top: start - offset + offset / scale.current }));
  const show = (index: number) => {
    const top = (scroller.current?.scrollTop ?? 0) * scale.current;
    const wanted = Math.min(Math.max(top, (index + 1) * rowHeight - room), index * rowHeight);
    if (wanted !== top) scroller.current?.scrollTo({ top: wanted / scale.current });
  };
  return { scroller, height, rows, show, rowsInSight: Math.floor(room / rowHeight) };
}
