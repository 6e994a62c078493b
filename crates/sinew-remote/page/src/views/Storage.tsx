import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { bytes, count } from "../format";
import { Bar, Card, Link, PAGE, Pager, Problem } from "../parts/basics";
import { toQuery } from "../place";
import { frame, useAnswer } from "../session";

interface TableProps<T> {
  title: string;
  /** A heading that starts with `#` is over numbers. */
  columns: string[];
  rows: T[];
  cells: (row: T) => ComponentChildren[];
  /** Given if the rows are one page already. */
  pager?: ComponentChildren;
}

function Table<T>({ title, columns, rows, cells, pager }: TableProps<T>) {
  const [offset, setOffset] = useState(0);
  if (!rows.length && !pager) return null;
  const look = (at: number) => (columns[at]?.startsWith("#") ? "figure" : undefined);
  return (
    <Card title={title} aside={pager ?? <Pager offset={offset} total={rows.length} onMove={setOffset} />}>
      <table>
        <thead>
          <tr>
            {columns.map((column, at) => (
              <th key={column} class={look(at)}>
                {column.replace("#", "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(offset, offset + PAGE).map((row, index) => (
            <tr key={index}>
              {cells(row).map((cell, at) => (
                <td key={columns[at]} class={look(at)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

export function Storage() {
  const [offset, setOffset] = useState(0);
  const { data, error } = useAnswer("sinew.storage", { offset, limit: PAGE, frame: frame.value });
  if (!data) return <Problem error={error} />;
  const { tables, bytes: memory } = data;
  const figures = {
    Entities: count(data.living),
    "Free slots": count(data.recycled),
    Tables: count(data.total),
    "Memory of tables": bytes(memory),
    Links: count(data.relations.reduce((sum, relation) => sum + relation.links, 0)),
  };
  const chips = (names: string[]) =>
    (names.length ? names : ["no components"]).map((name) => (
      <span key={name} class="chip">
        {name}
      </span>
    ));
  const holders = ({ name, query }: { name: string; query: string }) => (
    <Link to={toQuery(query)}>{name}</Link>
  );
  return (
    <div class="pane middle">
      <div class="stack wide">
        <Problem error={error} />
        <dl class="figures">
          {Object.entries(figures).map(([name, figure]) => (
            <div key={name} class="card">
              <dt>{name}</dt>
              <dd>{figure}</dd>
            </div>
          ))}
        </dl>
        <Table
          title="Tables"
          pager={<Pager offset={offset} total={data.total} onMove={setOffset} />}
          columns={["#Table", "Components", "#Rows", "#Memory", "Share"]}
          rows={tables}
          cells={(table) => [
            table.number,
            <Link key="" to={toQuery(table.query)} look="chips">
              {chips(table.components)}
            </Link>,
            count(table.rows),
            bytes(table.bytes),
            <Bar key="" share={table.bytes / memory} />,
          ]}
        />
        <div class="halves">
          <Table
            title="Components"
            columns={["Type", "Storage", "#Holders"]}
            rows={data.components}
            cells={(type) => [holders(type), type.storage, count(type.holders)]}
          />
          <div class="stack">
            <Table
              title="Relations"
              columns={["Type", "#Links"]}
              rows={data.relations}
              cells={(type) => [holders(type), count(type.links)]}
            />
            <Table
              title="Events"
              columns={["Type", "#Held"]}
              rows={data.events}
              cells={(type) => [type.name, count(type.held)]}
            />
            <Table
              title="Readers"
              columns={["Reader", "Reads", "#Backlog"]}
              rows={data.readers}
              cells={(reader) => [reader.name, reader.reads, count(reader.backlog)]}
            />
          </div>
        </div>
      </div>
    </div>
  );
}
