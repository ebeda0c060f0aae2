import { h, show, svg } from "./dom.js";
import { number } from "./format.js";

const HEIGHT = 280;
const MARGIN = { top: 26, right: 14, bottom: 42, left: 54 };

function axis(values, from, to, count, smallestStep = 0) {
  let low = values.reduce((a, b) => Math.min(a, b));
  let high = values.reduce((a, b) => Math.max(a, b));
  if (low === high) high += Math.abs(high) / 10 || 1;
  const rough = Math.max((high - low) / count, smallestStep);
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  low = Math.floor(low / step + 1e-9) * step;
  high = Math.ceil(high / step - 1e-9) * step;
  const ticks = Array.from({ length: Math.round((high - low) / step) + 1 }, (_, at) => low + at * step);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  return { ticks, name: (tick) => number(tick, digits), at: (value) => from + ((value - low) / (high - low)) * (to - from) };
}

function draw({ label, x: xName, y: yName, yRange = [], series }, width) {
  const points = series.flatMap((one) => one.points);
  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = axis(points.map(([value]) => value), left, right, width / 75, 1);
  const y = axis([...points.map(([, value]) => value), ...yRange], bottom, MARGIN.top, 6);
  const mark = ({ kind, points }) =>
    kind === "dots"
      ? points.map(([a, b]) => svg("circle", { class: kind, cx: x.at(a), cy: y.at(b), r: 3.5 }))
      : svg("polyline", { class: kind, points: points.map(([a, b]) => `${x.at(a)},${y.at(b)}`).join(" ") });
  const text = (content, at, anchor) => svg("text", { ...at, "text-anchor": anchor }, content);
  const cursor = svg("line", { class: "cursor", y1: MARGIN.top, y2: bottom });
  const image = svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": label },
    y.ticks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y.at(tick), y2: y.at(tick) }),
      text(y.name(tick), { x: left - 8, y: y.at(tick) + 4 }, "end"),
    ]),
    x.ticks.map((tick) => text(x.name(tick), { x: x.at(tick), y: bottom + 18 }, "middle")),
    text(xName, { x: (left + right) / 2, y: HEIGHT - 4 }, "middle"),
    text(yName, { x: 0, y: 11 }, "start"),
    series.map(mark),
    cursor,
  );
  return { image, cursor, at: x.at };
}

/**
 * Each series is { name, kind, points: [[x, y]] }; kinds are line, dashed, limit, span, band and dots.
 * `readings` are [x, words]. The pointer or a slider picks one, starting from the one at `first`.
 */
export function chart({ readings = [], first = 0, ...plot }) {
  const series = plot.series.filter((one) => one.points.length);
  const slider = h("input", { type: "range", min: 0, max: readings.length - 1, value: first, "aria-label": `${plot.x} to read`, oninput: read });
  const [canvas, words] = [h(".canvas", { onpointermove: point }), h("p.reading")];
  let drawn;

  function read() {
    if (!readings.length) return;
    const [x, text] = readings[slider.value];
    show(words, (slider.ariaValueText = text));
    for (const end of drawn ? ["x1", "x2"] : []) drawn.cursor.setAttribute(end, drawn.at(x));
  }

  function point({ clientX }) {
    if (!drawn) return;
    const left = clientX - canvas.getBoundingClientRect().left;
    const distances = readings.map(([x]) => Math.abs(drawn.at(x) - left));
    slider.value = distances.reduce((best, distance, at) => (distance < distances[best] ? at : best), 0);
    read();
  }

  // Drawn at its real width, so that labels keep their size on a phone.
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || !series.length) return;
    drawn = draw({ ...plot, series }, contentRect.width);
    show(canvas, drawn.image);
    read();
  }).observe(canvas);
  read();
  const legend = h("figcaption.legend", series.map(({ name, kind }) => h("span", h(`i.${kind}`), name)));
  return h("figure.chart", readings.length > 0 && words, canvas, readings.length > 0 && slider, legend);
}
