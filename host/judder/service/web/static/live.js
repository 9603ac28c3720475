// Keeps the page up to date. It follows the reports' page.js, whose functions draw the charts.

const UPDATE_EVERY = 3000; // milliseconds
const GIVE_UP_AFTER = 10000;

// Each part as the server last sent it. One that has not changed is left alone, with whatever is typed in it.
const sent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let updatedAt = new Date();

function updateParts(fresh) {
  for (const [id, before] of sent) {
    const [part, replacement] = [document.getElementById(id), fresh.getElementById(id)];
    if (!replacement || replacement.outerHTML === before) continue;
    sent.set(id, replacement.outerHTML);
    part.replaceWith(replacement);
  }
}

function updateCharts(fresh) {
  for (const box of document.querySelectorAll("[data-charts]")) {
    const freshBox = fresh.getElementById(box.id);
    const [figures, freshFigures] = [box, freshBox].map((one) => [...one.querySelectorAll("figure")]);
    if (figures.length !== freshFigures.length) {
      box.replaceWith(freshBox);
      freshBox.querySelectorAll(".plot").forEach((plot) => watcher.observe(plot));
      continue;
    }
    figures.forEach((figure, index) => {
      const [script, freshScript] = [figure, freshFigures[index]].map((one) => one.querySelector("script"));
      if (script.textContent === freshScript.textContent) return;
      script.textContent = freshScript.textContent;
      redraw(figure);
    });
  }
}

// A chart that has been zoomed into stays as it is, until a double click takes it back.
function redraw(figure) {
  const plot = figure.querySelector(".plot");
  if (plot.dataset.state !== "drawn" || plot.dataset.zoomed === "true") return;
  const { traces, layout } = specOf(figure);
  addKeys(figure, traces, layout);
  if (!plot.dataset.zoomed) {
    plot.dataset.zoomed = "false";
    plot.on("plotly_relayout", (change) => (plot.dataset.zoomed = String("xaxis.range[0]" in change)));
  }
  Plotly.react(plot, traces, { ...layout, template: TEMPLATE });
}

async function update() {
  if (document.hidden) return;
  const stale = document.getElementById("stale");
  try {
    const response = await fetch(location.href, { headers: { "X-Update": "1" }, signal: AbortSignal.timeout(GIVE_UP_AFTER) });
    if (response.status === 403) return location.reload(); // the password has changed
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    document.title = fresh.title;
    updateParts(fresh);
    updateCharts(fresh);
    updatedAt = new Date();
    stale.hidden = true;
  } catch {
    stale.querySelector("time").textContent = updatedAt.toLocaleString();
    stale.hidden = false;
  }
}

async function keepUpdating() {
  await update();
  setTimeout(keepUpdating, UPDATE_EVERY);
}

if (document.getElementById("stale")) {
  setTimeout(keepUpdating, UPDATE_EVERY);
  document.addEventListener("visibilitychange", update);
}

// A board may take seconds to answer, and a second press must not act twice.
addEventListener("submit", ({ target }) => target.method === "post" && (document.querySelector("main").inert = true));
addEventListener("pageshow", () => (document.querySelector("main").inert = false));
