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
}

function Table<T>({ title, columns, rows, cells }: TableProps<T>) {
  const [offset, setOffset] = useState(0);
  if (!rows.length) return null;
  const look = (at: number) => (columns[at]?.startsWith("#") ? "figure" : undefined);
  return (
    <Card title={title} aside={<Pager offset={offset} total={rows.length} onMove={setOffset} />}>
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
  const { data, error } = useAnswer("sinew.storage", { frame: frame.value });
  if (!data) return <Problem error={error} />;
  const memory = data.tables.reduce((sum, table) => sum + table.bytes, 0);
  const tables = data.tables
    .map((table, number) => ({ ...table, number }))
    .sort((left, right) => right.bytes - left.bytes);
  const figures = {
    Entities: count(data.living),
    "Free slots": count(data.recycled),
    Tables: count(tables.length),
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
