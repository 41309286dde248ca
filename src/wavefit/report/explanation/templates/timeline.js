// One modelled trip through the hot loop: when each unit is busy, and when the wave stalls.

const UNITS = {
  memory: ["Memory", "load_in_flight"],
  lds: ["LDS", "address"],
  scalar: ["Scalar", "computed"],
  transcendental: ["Transcendental", "passing"],
  vector: ["Vector", "accumulator"],
  matrix: ["Matrix", "constant"],
};

// Bars that touch become one, which keeps a long loop quick to draw.
function addLane(plot, name, spans, colour) {
  const left = [], right = [];
  for (const [start, stop] of spans) {
    if (start <= right.at(-1)) right.push(Math.max(right.pop(), stop));
    else left.push(start), right.push(stop);
  }
  const source = columnSource({ left, right, y: left.map(() => name) });
  addGlyph(plot, "HBar", source, { left: "left", right: "right", y: "y" }, { height: 0.62, line_color: null }, { fill_color: colour });
}

function describeIssue(rows, index) {
  const row = rows[index], producer = rows[row.producer];
  const of = producer ? `: ${producer.text} (${producer.place})` : "";
  const stall = row.stall ? `Waits ${row.stall} clocks for ${row.waits}${of}` : "Issues without a wait";
  return `Clock ${row.clock}, ${row.place}: ${row.text}\n${stall}`;
}

async function showTimeline(article, { loop, clocks, rows }) {
  const what = loop ? `one trip through the loop at ${loop}` : "the code outside loops";
  article.querySelector(".hot-loop").textContent = `${what}: ${clocks.toLocaleString("en")} modelled clocks for one wave among the others`;
  const busy = rows.filter((row) => row.busy), stalls = [...rows.keys()].filter((index) => rows[index].stall);
  const units = Object.keys(UNITS).filter((unit) => busy.some((row) => row.unit === unit));
  const length = busy.reduce((most, row) => Math.max(most, row.from + row.busy), Math.max(clocks, 1));
  const plot = newPlot(length, new Bokeh.FactorRange({ factors: ["Stalled", ...units.map((unit) => UNITS[unit][0])] }), null);
  for (const unit of units) {
    const spans = busy.filter((row) => row.unit === unit).map((row) => [row.from, row.from + row.busy]);
    addLane(plot, UNITS[unit][0], spans, UNITS[unit][1]);
  }
  addLane(plot, "Stalled", stalls.map((index) => [rows[index].clock - rows[index].stall, rows[index].clock]), "worse");
  await showWithCursor(article.querySelector(".timeline"), plot, {
    count: rows.length,
    first: stalls.reduce((longest, index) => (rows[index].stall > rows[longest].stall ? index : longest), 0),
    xOf: (index) => rows[index].clock,
    itemAt: (clock) => rows.findLastIndex((row) => row.clock - row.stall <= clock),
    jumps: { s: (index) => nextAfter(stalls, index) },
    onMove: (index) => (article.querySelector(".issue").textContent = describeIssue(rows, index)),
  });
}
