const NONE = "–";

export function number(value, digits = 0) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value == null ? NONE : value.toLocaleString("en", options);
}

/** A metric of unknown size, with as many decimals as suit it. */
export function figure(value) {
  const size = Math.abs(value);
  if (size > 0 && size < 0.01) return value.toPrecision(2);
  return number(value, size < 10 ? 3 : size < 1000 ? 1 : 0);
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
