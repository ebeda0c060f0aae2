const NONE = "–";

export function number(value, digits = 0) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value == null ? NONE : value.toLocaleString("en", options);
}

/** Four significant digits, for figures of unknown size. */
export function figure(value) {
  return typeof value === "number" ? value.toLocaleString("en", { maximumSignificantDigits: 4 }) : String(value ?? NONE);
}

export function percent(fraction, digits = 0) {
  return fraction == null ? NONE : `${number(100 * fraction, digits)}%`;
}

/** A model's probability, which rounding must not turn into a certainty. */
export function chance(fraction) {
  if (fraction > 0 && fraction < 0.01) return "<1%";
  return fraction > 0.99 && fraction < 1 ? ">99%" : percent(fraction);
}

/** "moderately_severe" as "Moderately severe". */
export function words(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function moment(time) {
  return new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
}
