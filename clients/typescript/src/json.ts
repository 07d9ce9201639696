export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns undefined if the text is not JSON. */
export function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Returns a copy as JSON would carry it. NaN and Infinity throw, since JSON's null would mean something else. */
export function finiteCopy<T>(value: T): T {
  const text = JSON.stringify(value, (name, member) => {
    if (typeof member === "number" && !Number.isFinite(member)) {
      throw new TypeError(`${name || "the value"} is ${member}; send a finite number, or null`);
    }
    return member;
  });
  return JSON.parse(text);
}
