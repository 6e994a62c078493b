// What the toolbar and the keys do.
import { effect, signal } from "@preact/signals";
import { place, shift } from "./place";
import { act, frameNumber, held, status, tell } from "./session";

/** In a larger world, blame follows only the entities that it is armed on. */
export const MOST_TO_BLAME_WHOLE = 5_000;

export function goLive() {
  shift({ frame: undefined });
}

export function togglePause() {
  if (status.value?.is_paused) goLive();
  act(status.value?.is_paused ? "sinew.resume" : "sinew.pause");
}

export function stepFrame() {
  goLive();
  act("sinew.step_frame");
}

export async function stepSystem() {
  goLive();
  const step = await act("sinew.step_system");
  if (step?.errors.length) tell(step.errors.join("\n"), true);
  else if (step) tell(`${step.ran ? "Ran" : "Skipped"} ${step.system ?? "no system"}`);
}

export async function undo() {
  const result = await act("sinew.undo");
  if (result) tell(`Undone: ${result.undone}`);
}

export function scrub(frames: number) {
  shift({ frame: held(frameNumber.value + frames)?.toString() });
}

export function armBlame() {
  const [now, { entity }] = [status.value, place.value];
  if (!now || now.entities <= MOST_TO_BLAME_WHOLE) act("sinew.arm_blame", { on: true });
  else if (entity) act("sinew.arm_blame", { on: true, entities: [...(now.blame?.only ?? []), entity] });
  else tell("In a world this large, blame follows chosen entities. Select one first.", true);
}

export function toggleBlame() {
  if (status.value?.blame) act("sinew.arm_blame", { on: false });
  else armBlame();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const chosenTheme = () => localStorage.getItem("sinew-theme") ?? (prefersDark.matches ? "dark" : "light");

export const theme = signal(chosenTheme());
prefersDark.addEventListener("change", () => {
  theme.value = chosenTheme();
});
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

export function toggleTheme() {
  theme.value = theme.value === "dark" ? "light" : "dark";
  // Back at the system's choice, it follows the system again.
  if ((theme.value === "dark") === prefersDark.matches) localStorage.removeItem("sinew-theme");
  else localStorage.setItem("sinew-theme", theme.value);
}
