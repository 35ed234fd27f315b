// Draws each ui.Chart, in the colours that the style sheet gives its legend.
import { BarController, BarElement, CategoryScale, Chart, LinearScale, LineController, LineElement, PointElement, Tooltip } from "../vendor/charts.js";

Chart.register(BarController, BarElement, CategoryScale, LinearScale, LineController, LineElement, PointElement, Tooltip);

/**
 * @typedef {{label: string, values: (number | null)[], names?: string[], faint: boolean}} Series
 * @typedef {{kind: string, unit: string, max?: number, days: {label: string, note: string, url: string}[], series: Series[]}} Figure
 */

/** Stripes tell "could not tell" from a verdict without relying on colour. @param {string} colour */
function hatching(colour) {
  const pen = Object.assign(document.createElement("canvas"), { width: 6, height: 6 }).getContext("2d");
  if (!pen) return colour;
  pen.strokeStyle = colour;
  pen.lineWidth = 1.5;
  pen.stroke(new Path2D("M-1 7 7 -1M-1 1 1 -1M5 7 7 5"));
  return pen.createPattern(pen.canvas, "repeat") ?? colour;
}

/** @param {Figure} figure @param {Series} series @param {string} colour */
function dataset({ kind, days }, { label, values, faint }, colour) {
  const shared = { label, data: values, borderColor: colour, backgroundColor: colour };
  if (kind === "line") {
    // A day between two gaps has no line, so its point must be seen alone.
    const pointRadius = values.map((_, i) => ((values[i - 1] ?? values[i + 1] ?? null) === null ? 3 : days.length > 40 ? 1.25 : 2));
    return { ...shared, borderWidth: faint ? 1.25 : 2, borderDash: faint ? [4, 4] : [], pointRadius, pointBackgroundColor: faint ? "transparent" : colour, spanGaps: false, clip: 6 };
  }
  return { ...shared, backgroundColor: faint ? hatching(colour) : colour, borderWidth: faint ? 1 : 0, borderRadius: 2, maxBarThickness: 44, categoryPercentage: 0.8 };
}

/** @param {HTMLElement} element */
function draw(element) {
  const canvas = element.querySelector("canvas");
  if (!canvas) return;
  /** @type {Figure} */
  const figure = JSON.parse(element.dataset.chart ?? "");
  const { days, unit } = figure;
  /** @param {unknown} value */
  const unitOf = (value) => (value === 1 ? unit.replace(/s$/, "") : unit);
  const colours = [...element.querySelectorAll(".swatch")].map((swatch) => getComputedStyle(swatch).color);
  const { color, fontFamily, borderColor } = getComputedStyle(element);
  const stacked = figure.kind === "stack";
  /** @param {{index: number}[]} hit */
  const urlOf = (hit) => days[hit[0]?.index]?.url;
  let tapped = "";
  /** A finger cannot hover, so its first tap shows the day's detail. @param {Event | null} event @param {string} url */
  const follow = (event, url) => {
    if (url && (url === tapped || !(event instanceof PointerEvent) || event.pointerType !== "touch")) location.assign(url);
    tapped = url;
  };
  Chart.defaults.color = color;
  Chart.defaults.font = { family: fontFamily, size: 11 };
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: figure.kind === "line" ? "line" : "bar",
    data: { labels: days.map((day) => day.label), datasets: figure.series.map((series, i) => dataset(figure, series, colours[i])) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      onHover: (_, hit) => canvas.classList.toggle("leads", Boolean(urlOf(hit))),
      onClick: (event, hit) => follow(event.native, urlOf(hit)),
      scales: {
        x: { stacked, grid: { display: false }, border: { color: borderColor }, ticks: { maxRotation: 0, autoSkipPadding: 28 } },
        y: {
          stacked,
          min: 0,
          max: figure.max,
          suggestedMax: unit === "" ? 3 : undefined,
          grid: { color: borderColor },
          border: { display: false },
          ticks: { precision: unit === "" ? 0 : undefined, maxTicksLimit: 5, callback: (value) => value.toLocaleString() + unitOf(value) },
        },
      },
      plugins: {
        tooltip: {
          padding: 10,
          boxPadding: 4,
          backgroundColor: "#151923f2",
          footerFont: { weight: "normal" },
          callbacks: {
            label: ({ raw, datasetIndex, dataIndex, formattedValue }) => {
              const { names, label } = figure.series[datasetIndex];
              return raw == null || (stacked && !raw) ? [] : `${names?.[dataIndex] ?? label}: ${formattedValue}${unitOf(raw)}`;
            },
            footer: (items) => days[items[0]?.dataIndex]?.note ?? "",
          },
        },
      },
    },
  });
}

function drawAll() {
  for (const element of document.querySelectorAll("figure[data-chart]")) {
    if (element instanceof HTMLElement) draw(element);
  }
}

void document.fonts.ready.then(drawAll);
document.addEventListener("preferences", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
