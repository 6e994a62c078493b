export const count = (number: number) => number.toLocaleString("en-US");

export const counted = (number: number, one: string, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

function scaled(number: number, units: string[]): string {
  const power = Math.min(Math.max(Math.floor(Math.log10(number) / 3), 0), units.length - 1);
  return `${Number((number / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

export const bytes = (number: number) => scaled(number, ["B", "kB", "MB", "GB"]);

export const duration = (microseconds: number) => scaled(microseconds, ["µs", "ms", "s"]);

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** `Health.hp`, from a type's stable name and a JSON Pointer. */
export const fieldName = (type: string, path = "") =>
  type.replace(/^sinew\./, "") + path.replaceAll("/", ".");
