// Draws each chart as it scrolls into view. Only the 3-D charts use WebGL.
"use strict";

const SHOWN_AS_MARKUP = new Set(["name", "text", "ticktext"]);
const GLYPHS = { circle: "●", diamond: "◆", square: "■", cross: "✚", x: "✖" };
const AXIS = {
  automargin: true,
  gridcolor: "#e9edf1",
  zeroline: false,
  exponentformat: "none",
  separatethousands: true,
  title: { standoff: 8 },
};
const TEMPLATE = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: "#55626f" },
    margin: { l: 54, r: 12, t: 22, b: 40 },
    showlegend: false,
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls the page
    modebar: { bgcolor: "rgba(0,0,0,0)", color: "#b4bec8", activecolor: "#55626f" },
    hovermode: "closest",
    hoverlabel: { namelength: -1 },
    plot_bgcolor: "rgba(0,0,0,0)",
    xaxis: AXIS,
    yaxis: AXIS,
  },
};

// plotly reads a little HTML in its labels, and a user's text must stay text.
function literal(value) {
  if (Array.isArray(value)) return value.map(literal);
  return typeof value === "string" ? value.replaceAll("&", "&amp;").replaceAll("<", "&lt;") : value;
}

// Undoes `_packed` in writing.py. Dates become text, as plotly would shift numbers into the reader's time zone.
function unpacked(value) {
  if (value?.codes) return value.codes.map((code) => value.words[code]);
  if (value?.floats === undefined) return value;
  const { buffer } = Uint8Array.from(atob(value.floats), (character) => character.charCodeAt(0));
  const numbers = Array.from(value.single ? new Float32Array(buffer) : new Float64Array(buffer));
  return value.dates ? numbers.map((ms) => new Date(ms).toISOString().slice(0, -1)) : numbers;
}

function specOf(figure) {
  const revive = (key, value) => (SHOWN_AS_MARKUP.has(key) ? literal(unpacked(value)) : unpacked(value));
  return JSON.parse(figure.querySelector("script").textContent, revive);
}

function swatch({ mode, marker, line, fillcolor, type }) {
  const mark = document.createElement("i");
  mark.style.color = marker?.color ?? line.color;
  if (fillcolor || type === "bar") {
    mark.className = "area";
    mark.style.background = fillcolor ?? marker.color;
  } else if (mode === "markers") {
    mark.textContent = GLYPHS[marker?.symbol ?? "circle"];
  } else {
    mark.className = "line";
    mark.style.borderTopStyle = { dash: "dashed", dot: "dotted" }[line.dash] ?? "solid";
  }
  return mark;
}

function keyFor(legend, name, style) {
  const known = [...legend.children].find((key) => key.value === name);
  if (known) return known;
  const key = Object.assign(document.createElement("button"), { type: "button", value: name, ariaPressed: "true" });
  key.append(swatch(style), name);
  key.onclick = () => {
    key.ariaPressed = String(key.ariaPressed === "false");
    for (const plot of legend.parentElement.querySelectorAll(".js-plotly-plot")) {
      const traces = plot.data.flatMap((trace, index) => (trace.legendgroup === name ? [index] : []));
      if (traces.length) Plotly.restyle(plot, { visible: key.ariaPressed === "true" }, traces);
    }
  };
  return legend.appendChild(key);
}

// Each trace and limit gets a key if it has none yet, and a trace whose key is off stays hidden.
function addKeys(figure, traces, layout) {
  const legend = figure.closest(".group")?.querySelector(":scope > .legend") ?? figure.querySelector(".legend");
  if (!legend) return;
  for (const trace of traces.filter(({ x }) => x.length)) {
    trace.visible = keyFor(legend, trace.legendgroup, trace).ariaPressed === "true";
  }
  for (const shape of layout.shapes ?? []) keyFor(legend, shape.name, shape).disabled = true;
}

function hasWebGL() {
  return Boolean(document.createElement("canvas").getContext("webgl"));
}

async function draw(plot) {
  if (plot.dataset.state) return;
  plot.dataset.state = "drawing";
  const figure = plot.closest("figure");
  const { traces, layout } = specOf(figure);
  if (layout.scene && !hasWebGL()) {
    const textContent = "The 3-D view needs WebGL, which this browser lacks. The flat plots above show the same features.";
    plot.append(Object.assign(document.createElement("p"), { className: "remark", textContent }));
    plot.style.height = "auto";
  } else {
    addKeys(figure, traces, layout);
    // The 3-D view's field of vision follows its height, so on a narrow screen the camera has to step back.
    const eye = layout.scene?.camera.eye ?? {};
    for (const axis in eye) eye[axis] *= Math.max(1, (1.35 * plot.clientHeight) / plot.clientWidth);
    const buttons = layout.scene ? ["toImage", "resetCameraLastSave3d"] : ["toImage", "zoom2d", "pan2d", "resetScale2d"];
    const config = { responsive: true, displaylogo: false, scrollZoom: false, modeBarButtons: [buttons] };
    await Plotly.newPlot(plot, traces, { ...layout, template: TEMPLATE }, config);
  }
  plot.dataset.state = "drawn";
}

for (const tabs of document.querySelectorAll(".tabs")) {
  const choices = [...tabs.querySelectorAll(".choices button")];
  const choose = (chosen) =>
    tabs.querySelectorAll("figure").forEach((figure, index) => {
      figure.hidden = index !== chosen;
      choices[index].ariaPressed = String(index === chosen);
    });
  choices.forEach((choice, index) => (choice.onclick = () => choose(index)));
  choose(0);
}

function stackWideTables() {
  for (const box of document.querySelectorAll(".scroll")) {
    box.classList.remove("wrapped", "stacked");
    box.classList.toggle("wrapped", box.scrollWidth > box.clientWidth && box.clientWidth > 700);
    box.classList.toggle("stacked", box.scrollWidth > box.clientWidth);
  }
}
stackWideTables();
addEventListener("resize", stackWideTables);

const plots = [...document.querySelectorAll(".plot")];
const watcher = new IntersectionObserver(
  (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && setTimeout(draw, 0, target)),
  { rootMargin: "300px" },
);
plots.forEach((plot) => watcher.observe(plot));
addEventListener("beforeprint", () => plots.filter((plot) => plot.offsetParent).forEach(draw));
