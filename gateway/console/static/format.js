export const NONE = "–";

const FORMATS = Array.from({ length: 12 }, (_, digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }));

export function number(value, digits = 0) {
  return value == null ? NONE : FORMATS[Math.min(digits, FORMATS.length - 1)].format(value);
}

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const size = (bytes) => (bytes < 1e6 ? `${number(Math.ceil(bytes / 1e3))} kB` : `${number(bytes / 1e6, 1)} MB`);

/** A metric of unknown size, with as many decimals as suit it. */
export function figure(value) {
  const magnitude = Math.abs(value);
  if (magnitude > 0 && magnitude < 0.01) return value.toPrecision(2);
  return number(value, magnitude < 10 ? 3 : magnitude < 1000 ? 1 : 0);
}

export function percent(fraction, digits = 0) {
  return fraction == null ? NONE : `${number(100 * fraction, digits)}%`;
}

/** A share that someone chose, such as 82.5%, which is not to be rounded. */
export const exactPercent = (fraction) => `${Number((100 * fraction).toFixed(6))}%`;

/** A model's probability, which rounding must not turn into a certainty. */
export function chance(fraction) {
  if (fraction != null && fraction < 0.01) return fraction > 0 ? "<1%" : "0%";
  return fraction > 0.99 && fraction < 1 ? ">99%" : percent(fraction);
}

/** "moderately_severe" as "Moderately severe". */
export function words(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function moment(time) {
  return new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
}
