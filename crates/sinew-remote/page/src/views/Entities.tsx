import { MousePointerClick, OctagonPause, Plus, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { counted } from "../format";
import { Button, Empty, Link } from "../parts/basics";
import { EntityList, Tree, useWindow } from "../parts/EntityList";
import { EntitySheet } from "../parts/EntitySheet";
import { FieldHistory } from "../parts/FieldHistory";
import { Graph } from "../parts/Graph";
import { QueryBox } from "../parts/QueryBox";
import { go, place } from "../place";
import { act, canControl, canEdit, frame, status, useAnswer } from "../session";

async function spawn() {
  const spawned = await act("world.spawn_entity", { components: {} });
  if (spawned) go({ entity: spawned.handle });
}

function Breakpoints() {
  return status.value?.breakpoints.map(({ text }) => (
    <div key={text} class="breakpoint">
      <OctagonPause size={14} />
      <Link to={{ query: text }} look="mono">
        {text}
      </Link>
      <Button
        icon={X}
        label={`Remove the breakpoint ${text}`}
        look="quiet"
        onClick={() => act("sinew.remove_breakpoint", { text })}
      />
    </div>
  ));
}

function Finder() {
  const text = place.value.query?.trim();
  const { page, setOffset } = useWindow();
  const matches = useAnswer("sinew.query", text ? { ...page, text, frame: frame.value } : null);
  const [wantsTree, setWantsTree] = useState(false);
  const showsMatches = matches.data && !wantsTree;
  return (
    <div class="pane finder">
      <QueryBox error={matches.error} />
      <div class="strip">
        {matches.data ? (
          <div class="group">
            <Button
              label={counted(matches.data.total, "match", "matches")}
              pressed={!wantsTree}
              onClick={() => setWantsTree(false)}
            />
            <Button label="Why not…" pressed={wantsTree} onClick={() => setWantsTree(true)} />
          </div>
        ) : (
          <h2>Hierarchy</h2>
        )}
        {text && canControl.value && (
          <Button
            icon={OctagonPause}
            label="Pause on match"
            look="quiet"
            isSpelled
            disabled={!!matches.error}
            onClick={() => act("sinew.add_breakpoint", { text })}
          />
        )}
        {!text && canEdit.value && (
          <Button icon={Plus} label="Spawn" look="quiet" isSpelled onClick={spawn} />
        )}
      </div>
      {matches.data && wantsTree && <p class="more">Select any entity to see which terms it fails.</p>}
      {showsMatches ? (
        <EntityList key={matches.params?.text} label="Matches" asked={matches} setOffset={setOffset} />
      ) : (
        <Tree />
      )}
      <Breakpoints />
    </div>
  );
}

export function Entities() {
  const { entity, view } = place.value;
  return (
    <div class="panes">
      <Finder />
      <div class="pane middle">
        {!entity ? (
          <Empty icon={MousePointerClick} title="Select an entity">
            <p>
              Or press <kbd>/</kbd> to query, and <kbd>?</kbd> for all the keys.
            </p>
          </Empty>
        ) : view === "graph" ? (
          <Graph entity={entity} />
        ) : (
          <EntitySheet entity={entity} />
        )}
      </div>
      {entity && view !== "graph" && <FieldHistory owner={entity} />}
    </div>
  );
}
