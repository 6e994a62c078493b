// The connection to the program, and keeping what is shown current.
import { computed, signal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { place } from "./place";
import type { Answer, Answers, Frame, Status } from "./protocol";
import { BUSY, Fault, GONE, type Params, rpc, UNAUTHORIZED } from "./rpc";

const BEAT = 200;
const RETRY = 700;
/** A question is not asked again until this many times its answer's delay has passed, to spare a busy program. */
const REST = 3;
/** In a larger world, recording costs enough that the user should choose it. */
const MOST_TO_RECORD_UNASKED = 50_000;

export const status = signal<Status | null>(null);
export const connection = signal<"connected" | "gone" | "busy" | "restarted">("connected");
export const toast = signal<{ text: string; isError: boolean } | null>(null);

/** The frame that is shown; undefined for the live world or the last file. */
export const frame = computed((): Frame | undefined => {
  const [wanted, now] = [place.value.frame, status.value];
  if (wanted === "break") return now?.hit?.has_moment ? wanted : undefined;
  return held(wanted);
});

/** The nearest frame to this that is held. */
export function held(wanted: string | number | undefined): number | undefined {
  const [frames, number] = [status.value?.frames, Math.round(Number(wanted))];
  return frames && Number.isFinite(number) ? Math.min(Math.max(number, frames[0]), frames[1]) : undefined;
}

/** The number of the frame that is shown. */
export const frameNumber = computed(() =>
  typeof frame.value === "number" ? frame.value : (status.value?.frame ?? 0),
);

/** The frame to mark changes from. While the program runs they would only flicker. */
export const previous = computed(() => {
  const isMoving = frame.value === undefined && status.value?.is_program && !status.value.is_paused;
  const isMidRun = frame.value === undefined && status.value?.next_system;
  const before = frameNumber.value - (isMidRun ? 0 : 1);
  return isMoving || before < 0 ? undefined : before;
});

export const canControl = computed(
  () => status.value?.is_read_only === false && connection.value === "connected",
);
export const canEdit = computed(
  () => canControl.value && frame.value === undefined && !status.value?.next_system,
);

const listeners = new Set<(isUrgent: boolean) => Promise<void> | undefined>();
let answersToChange: Promise<unknown> = Promise.resolve();

/** Settles once every view has asked again after the last change, and has its answer or an error. */
export const caughtUp = (): Promise<unknown> => answersToChange;

/** Reads the status, and has every view ask again. */
async function refresh(isUrgent: boolean) {
  const isFresh = status.peek() === null || connection.peek() !== "connected";
  try {
    const now = await rpc("sinew.status");
    status.value = now;
    connection.value = "connected";
    if (isFresh && now.is_program && !now.frames && now.entities <= MOST_TO_RECORD_UNASKED) {
      await rpc("sinew.record", { on: true }).catch(() => {});
    }
    if (now.is_program || isFresh) {
      const answers = [...listeners].map((listener) => listener(isUrgent || isFresh));
      if (isUrgent) answersToChange = Promise.all(answers);
    }
  } catch (error) {
    const code = error instanceof Fault && error.code;
    connection.value = code === UNAUTHORIZED ? "restarted" : code === BUSY ? "busy" : "gone";
  }
}

export async function stayConnected() {
  for (;;) {
    if (!document.hidden || !status.peek()) await refresh(false);
    await new Promise((wake) => setTimeout(wake, connection.peek() === "connected" ? BEAT : RETRY));
  }
}

let toastTimer = 0;

export function tell(text: string, isError = false) {
  toast.value = { text, isError };
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.value = null), isError ? 8000 : 3000);
}

/** Makes a call that changes something. A failure is thrown. */
export async function change<Method extends string>(
  method: Method,
  params?: Params,
): Promise<Answer<Method>> {
  try {
    return await rpc(method, params);
  } finally {
    await refresh(true);
  }
}

/** Like `change`, but a failure is shown to the user, and gives undefined. */
export function act<Method extends string>(
  method: Method,
  params?: Params,
): Promise<Answer<Method> | undefined> {
  return change(method, params).catch((error: Error) => void tell(error.message, true));
}

export interface Asked<T> {
  /** The last good answer, which stays while the next is on its way, and the parameters that it was for. */
  data?: T;
  params?: Params;
  error?: Fault;
}

interface Flight {
  ask: () => Promise<void> | undefined;
  /** It settles after any further request that fell due meanwhile. */
  underWay?: Promise<void>;
  isDue: boolean;
  restsUntil: number;
}

/**
 * The answer to a question, kept current. At most one request is under way; with no `params`, none is.
 * Files never change, so a question about them is asked again only while `hasMore` says so of its answer.
 */
export function useAnswer<Method extends keyof Answers>(
  method: Method,
  params: Params | null,
  hasMore?: (answer: Answer<Method>, last: Answer<Method> | undefined) => boolean,
): Asked<Answer<Method>> {
  const [asked, setAsked] = useState<Asked<Answer<Method>>>({});
  const flight = useRef<Flight>({ ask: () => undefined, isDue: false, restsUntil: 0 }).current;
  const key = params && JSON.stringify(params);

  useLayoutEffect(() => {
    if (!key) return setAsked({});
    const params = JSON.parse(key);
    let answer: Answer<Method> | undefined;
    const ask = (): Promise<void> => {
      flight.isDue = flight.underWay !== undefined;
      flight.underWay ??= request();
      return flight.underWay;
    };
    const request = async (): Promise<void> => {
      const start = performance.now();
      try {
        const data = await rpc(method, params);
        setAsked({ data, params });
        if (!status.peek()?.is_program && hasMore?.(data, answer)) flight.isDue = true;
        answer = data;
      } catch (error) {
        // A banner tells of a lost connection, once for all views.
        const isAnswer = error instanceof Fault && ![GONE, BUSY, UNAUTHORIZED].includes(error.code);
        if (isAnswer && flight.ask === ask) setAsked((last) => ({ ...last, error }));
      }
      flight.restsUntil = start + (performance.now() - start) * (1 + REST);
      flight.underWay = undefined;
      if (flight.isDue) await flight.ask();
    };
    const listener = (isUrgent: boolean) =>
      isUrgent || (!flight.underWay && performance.now() > flight.restsUntil) ? ask() : undefined;
    flight.ask = ask;
    ask();
    listeners.add(listener);
    return () => {
      flight.ask = () => undefined;
      listeners.delete(listener);
    };
  }, [method, key, flight, hasMore]);
  return key ? asked : {};
}
