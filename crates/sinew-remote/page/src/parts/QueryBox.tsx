import { Search, X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { place, shift } from "../place";
import type { Answers } from "../protocol";
import { type Fault, rpc } from "../rpc";
import { frame } from "../session";
import { Button } from "./basics";

/** The text before a mistake, the word that holds it, and the rest. A column counts characters from 1. */
function splitAt(text: string, { column, suggestion }: NonNullable<Fault["data"]>): [string, string, string] {
  const characters = [...text];
  const tail = characters.slice(column - 1).join("");
  // The mistake has at most as many dotted parts as its correction; any more are fields.
  const dots = (suggestion ?? "").split(".").length - 1;
  const word = tail.match(new RegExp(`^[\\p{L}\\d_]+(\\.[\\p{L}\\d_]+){0,${dots}}|^.`, "u"))?.[0] ?? "";
  return [characters.slice(0, column - 1).join(""), word, tail.slice(word.length)];
}

export function QueryBox({ error }: { error: Fault | undefined }) {
  const input = useRef<HTMLInputElement>(null);
  const underline = useRef<HTMLDivElement>(null);
  const [offer, setOffer] = useState<Answers["sinew.complete"] & { typed: string }>();
  const [active, setActive] = useState(0);
  const text = place.value.query ?? "";
  const choices = offer?.choices ?? [];
  const mistake = error?.data && splitAt(text, error.data);
  const suggestion = error?.data?.suggestion;
  const followScroll = () => underline.current?.scrollTo({ left: input.current?.scrollLeft });
  useLayoutEffect(followScroll);

  const complete = async (box: HTMLInputElement) => {
    const beforeCaret = () => box.value.slice(0, box.selectionStart ?? undefined);
    const typed = beforeCaret();
    setOffer(undefined);
    const answer = await rpc("sinew.complete", { text: typed, frame: frame.value }).catch(() => undefined);
    if (!answer || beforeCaret() !== typed || document.activeElement !== box) return;
    setOffer({ ...answer, typed });
    setActive(answer.word ? 0 : -1);
  };
  const take = (choice: string) => {
    if (!offer || !input.current) return;
    input.current.setRangeText(choice, offer.typed.length - offer.word.length, offer.typed.length, "end");
    shift({ query: input.current.value });
    setOffer(undefined);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const choice = choices[active];
    if (step && choices.length) setActive((Math.max(active, -step) + step + choices.length) % choices.length);
    else if (choice && (event.key === "Tab" || (event.key === "Enter" && error))) take(choice.text);
    else if (event.key === "Escape" && choices.length) setOffer(undefined);
    else if (["Enter", "Escape", "ArrowDown"].includes(event.key))
      document.querySelector<HTMLElement>(".list")?.focus();
    else return;
    event.preventDefault();
  };
  useLayoutEffect(
    () => document.getElementById(`choice-${active}`)?.scrollIntoView({ block: "nearest" }),
    [active],
  );

  return (
    <div class="query">
      <div class={error && !choices.length ? "box wrong" : "box"}>
        <Search size={14} />
        <div class="entry">
          <div ref={underline} class="underline" aria-hidden>
            {mistake && !choices.length && (
              <>
                {mistake[0]}
                <u>{mistake[1] || "\u00a0"}</u>
                {mistake[2]}
              </>
            )}
          </div>
          <input
            ref={input}
            id="query"
            role="combobox"
            aria-label="Query"
            aria-expanded={choices.length > 0}
            aria-controls="choices"
            aria-activedescendant={choices[active] && `choice-${active}`}
            aria-invalid={!!error}
            placeholder="Health.hp < 10, !Player"
            autocomplete="off"
            spellcheck={false}
            value={text}
            onInput={({ currentTarget }) => {
              shift({ query: currentTarget.value });
              complete(currentTarget);
            }}
            onKeyDown={onKeyDown}
            onScroll={followScroll}
            onBlur={() => setOffer(undefined)}
          />
        </div>
        {text ? (
          <Button icon={X} label="Clear the query" look="quiet" onClick={() => shift({ query: undefined })} />
        ) : (
          <kbd>/</kbd>
        )}
      </div>
      <div id="choices" class="choices" role="listbox" aria-label="Completions" hidden={!choices.length}>
        {choices.map((choice, at) => (
          <div
            key={choice.text}
            id={`choice-${at}`}
            role="option"
            tabIndex={-1}
            aria-selected={at === active}
            onMouseDown={(event) => {
              event.preventDefault();
              take(choice.text);
            }}
          >
            <span class="mono">{choice.text}</span>
            <span class="faint">{choice.note}</span>
          </div>
        ))}
      </div>
      {error && !choices.length && (
        <p class="problem" role="alert">
          {error.message.replace(/^column \d+: /, "")}
          {mistake && suggestion && (
            <Button
              label={`Use ${suggestion}`}
              onClick={() => shift({ query: mistake[0] + suggestion + mistake[2] })}
            />
          )}
        </p>
      )}
    </div>
  );
}
