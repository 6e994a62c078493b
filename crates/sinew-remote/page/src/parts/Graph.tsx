// An entity's links: sources to its left and targets to its right, two deep.
import { toEntity, toQuery } from "../place";
import type { Branch, Handle } from "../protocol";
import { frame, useAnswer } from "../session";
import { Link, Problem } from "./basics";

const [WIDTH, HEIGHT, COLUMN, ROW] = [172, 30, 222, 44];
const COLOURS = 8;

interface Node {
  key: string;
  branch: Branch;
  x: number;
  y: number;
  /** The node one step nearer the middle. */
  inner: { x: number; y: number };
}

const leaves = (branches: Branch[]): number =>
  branches.reduce((sum, branch) => sum + (leaves(branch.branches) || 1), 0);

/** Gives each leaf a row of its own, and centres each node on its branches. */
function layOut(branches: Branch[], inner: Node["inner"], side: number): Node[] {
  let top = inner.y - (leaves(branches) * ROW) / 2;
  return branches.flatMap((branch) => {
    const span = (leaves(branch.branches) || 1) * ROW;
    const [x, y] = [inner.x + side * COLUMN, top + span / 2];
    top += span;
    const node = { key: `${x} ${y}`, branch, x, y, inner };
    return [node, ...layOut(branch.branches, node, side)];
  });
}

function curve({ x, y, inner }: Node): string {
  const [from, to] = x < inner.x ? [{ x, y }, inner] : [inner, { x, y }];
  const [start, end] = [from.x + WIDTH / 2, to.x - WIDTH / 2];
  const middle = (start + end) / 2;
  return `M${start} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${end - 8} ${to.y}H${end}m-6 -4l6 4l-6 4`;
}

export function Graph({ entity }: { entity: Handle }) {
  const { data, error } = useAnswer("sinew.graph", { entity, frame: frame.value });
  if (!data || error) return <Problem error={error} />;
  const middle = { x: 0, y: 0 };
  const nodes = [...layOut(data.incoming, middle, -1), ...layOut(data.outgoing, middle, 1)];
  const relations = [...new Set(nodes.map((node) => node.branch.relation))].sort();
  const colour = (relation: string) => `var(--series-${relations.indexOf(relation) % COLOURS})`;
  const [xs, ys] = [
    [0, ...nodes.map((node) => node.x)],
    [0, ...nodes.map((node) => node.y)],
  ];
  const [left, top] = [Math.min(...xs) - WIDTH / 2, Math.min(...ys) - ROW];
  const [width, height] = [Math.max(...xs) + WIDTH / 2 - left, Math.max(...ys) + ROW - top];
  const box = ({ x, y }: Node["inner"]) => ({
    left: `${x - WIDTH / 2 - left}px`,
    top: `${y - HEIGHT / 2 - top}px`,
    width: `${WIDTH}px`,
    height: `${HEIGHT}px`,
  });
  return (
    <figure class="graph" aria-label="Relations">
      <figcaption>
        {relations.map((relation) => (
          <span key={relation}>
            <i class="swatch" style={{ background: colour(relation) }} />
            {relation}
          </span>
        ))}
        {!nodes.length && <span class="faint">Nothing links to or from this entity.</span>}
      </figcaption>
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg viewBox={`${left} ${top} ${width} ${height}`} aria-hidden="true">
          {nodes.map((node) => (
            <path key={node.key} d={curve(node)} style={{ stroke: colour(node.branch.relation) }} />
          ))}
        </svg>
        <div class="node middle" style={box(middle)} title={data.title}>
          <span>
            <bdi>{data.title}</bdi>
          </span>
        </div>
        {nodes.map(({ key, branch: { relation, entity, query, title }, ...at }) => {
          const to = entity ? toEntity(entity) : query && toQuery(query);
          return (
            <div key={key} class="node" style={box(at)} title={title}>
              <small style={{ color: colour(relation) }}>{relation}</small>
              {to ? (
                <Link to={to}>
                  <bdi>{title}</bdi>
                </Link>
              ) : (
                <span>
                  <bdi>{title}</bdi>
                </span>
              )}
            </div>
          );
        })}
      </div>
    </figure>
  );
}
