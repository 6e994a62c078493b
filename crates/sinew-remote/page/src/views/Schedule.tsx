import { Activity, Timer } from "lucide-preact";
import { Fragment } from "preact";
import { useEffect } from "preact/hooks";
import { count, duration } from "../format";
import { Bar, Button, Card, Empty, Problem } from "../parts/basics";
import { Chart, type Series } from "../parts/Chart";
import { Switch } from "../parts/controls";
import type { System, Timed } from "../protocol";
import { act, canControl, status, useAnswer } from "../session";

/** The slowest systems get a colour each, and the rest share one. */
const COLOURS = 8;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const mean = (timed: Timed) => sum(timed.microseconds) / (timed.microseconds.length || 1);

let hasChosenTiming = false;

function setTiming(on: boolean) {
  hasChosenTiming = true;
  act("sinew.time_systems", { on });
}

function RunSwitch({ path, isOn }: { path: string; isOn: boolean }) {
  const set = async (on: boolean) => (await act("sinew.switch_system", { path, on })) !== undefined;
  return <Switch label={`Run ${path}`} isOn={isOn} set={canControl.value ? set : undefined} />;
}

function Times({
  timed,
  colour,
  total,
}: {
  timed: Timed | undefined;
  colour: string | undefined;
  total: number;
}) {
  if (!timed?.microseconds.length) return <td colSpan={3} />;
  return (
    <>
      <td class="figure">{duration(mean(timed))}</td>
      <td class="figure faint">{duration(Math.max(...timed.microseconds))}</td>
      <td style={{ "--accent": `var(${colour ?? "--faint"})` }}>
        <Bar share={mean(timed) / total} />
      </td>
    </>
  );
}

function Access({ system }: { system: System }) {
  return (
    <td class="chips" title={system.queries.join("\n")}>
      {system.writes.map((name) => (
        <span key={name} class="chip written">
          {name}
        </span>
      ))}
      {system.reads.map((name) => (
        <span key={name} class="chip">
          {name}
        </span>
      ))}
    </td>
  );
}

export function Schedule() {
  const { data, error } = useAnswer("sinew.schedule", {});
  useEffect(() => {
    if (!hasChosenTiming) setTiming(true);
  }, []);
  if (!data) return <Problem error={error} />;
  const { frames = [], systems: all = [] } = data.times ?? {};
  const slowest = all.toSorted((left, right) => mean(right) - mean(left)).slice(0, COLOURS);
  const coloured = all.filter((timed) => slowest.includes(timed));
  const rest = all.filter((timed) => !slowest.includes(timed));
  const colour = (timed: Timed | undefined) =>
    timed && coloured.includes(timed) ? `--series-${coloured.indexOf(timed)}` : undefined;
  const names = new Map(data.phases.flatMap((phase) => phase.systems.map(({ path, name }) => [path, name])));
  const label = ({ schedule, path }: Timed) =>
    schedule === data.name ? (names.get(path) ?? path) : `${schedule}/${path}`;
  const series: Series[] = coloured.map((timed) => ({
    label: label(timed),
    colour: colour(timed) ?? "",
    values: timed.microseconds,
  }));
  if (rest.length) {
    series.push({
      label: "the rest",
      colour: "--faint",
      values: frames.map((_, at) => sum(rest.map((timed) => timed.microseconds[at] ?? 0))),
    });
  }
  const total = sum(all.map(mean));
  const isTiming = !!status.value?.is_timing;
  return (
    <div class="pane middle">
      <div class="stack wide">
        <Problem error={error} />
        <Card
          title="Time in each frame"
          aside={
            <>
              {total > 0 && <span class="faint">{duration(total)} on average</span>}
              <Button
                icon={Timer}
                label="Timing"
                isSpelled
                pressed={isTiming}
                onClick={() => setTiming(!isTiming)}
              />
            </>
          }
        >
          {frames.length > 1 ? (
            <Chart
              label="Time of each system"
              frames={frames}
              series={series}
              height={210}
              isStacked
              format={duration}
            />
          ) : (
            <Empty icon={Activity} title={isTiming ? "Waiting for frames" : "Timing is off"}>
              <p>While timing is on, systems do not overlap.</p>
            </Empty>
          )}
        </Card>
        <Card title={data.name === null ? "Systems" : `Schedule ${data.name}`}>
          <table>
            <thead>
              <tr>
                <th class="narrow">On</th>
                <th>System</th>
                <th class="figure">Mean</th>
                <th class="figure">Longest</th>
                <th>Share</th>
                <th class="figure">Runs</th>
                <th class="figure">Skips</th>
                <th>
                  <span class="chip written">writes</span> <span class="chip">reads</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {data.phases.map((phase) => (
                <Fragment key={phase.path}>
                  {phase.path && (
                    <tr class="phase">
                      <td>
                        <RunSwitch path={phase.path} isOn={phase.is_on} />
                      </td>
                      <td colSpan={7}>
                        {phase.path}{" "}
                        {phase.fixed_step && (
                          <span class="chip">every {duration(phase.fixed_step * 1e6)}</span>
                        )}
                      </td>
                    </tr>
                  )}
                  {phase.systems.map((system) => {
                    const timed = all.find(
                      ({ schedule, path }) => schedule === data.name && path === system.path,
                    );
                    return (
                      <tr key={system.path} class={system.is_on && phase.is_on ? undefined : "off"}>
                        <td>
                          <RunSwitch path={system.path} isOn={system.is_on} />
                        </td>
                        <td class="mono">
                          {system.name}{" "}
                          {status.value?.next_system === system.path && <span class="chip next">next</span>}
                        </td>
                        <Times timed={timed} colour={colour(timed)} total={total} />
                        <td class="figure">{count(system.runs)}</td>
                        <td class="figure faint">{count(system.skips)}</td>
                        <Access system={system} />
                      </tr>
                    );
                  })}
                </Fragment>
              ))}
              {all
                .filter((timed) => timed.schedule !== data.name)
                .map((timed) => (
                  <tr key={label(timed)}>
                    <td />
                    <td class="mono">{label(timed)}</td>
                    <Times timed={timed} colour={colour(timed)} total={total} />
                    <td colSpan={3} />
                  </tr>
                ))}
            </tbody>
          </table>
        </Card>
      </div>
    </div>
  );
}
