// The page's state: what is filtered, which view is open, and which memory is chosen.

const data = JSON.parse(byId("data").textContent);
const VIEWS = { Memories: memoriesView, Guards: guardsView, Usage: usageView, Graph: graphView };
// What each tile counts, and shows when it is pressed.
const TILES = [
  { label: "memories", tone: "", test: () => true },
  { label: "pinned", tone: "pinned", test: (memory) => memory.pinned },
  { label: "guards", tone: "guard", test: (memory) => memory.guard },
  { label: "flagged", tone: "flag", test: (memory) => memory.flags.length },
  { label: `unused ${data.unusedDays} days`, tone: "note", test: (memory) => memory.unused },
];
// Each menu's id, and the values that a memory has for it.
const MENUS = {
  type: (memory) => [memory.type],
  scope: (memory) => [memory.scope],
  tag: (memory) => memory.tags,
  flag: (memory) => memory.flags,
};
const state = { view: "Memories", tile: TILES[0], chosen: null };

const page = {
  // A memory and its global copy share an id. Links resolve to the project's memory.
  withId: new Map(),
  marks: (memory) => ({ "data-at": memory.at, "aria-current": memory === state.chosen }),
  choose(memory) {
    showDetail(memory);
    byId("detail").scrollIntoView({ block: "nearest" });
  },
  showFile: (file) => resetFilters(file),
};

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function matching() {
  const words = fold(byId("search").value).split(/\s+/);
  const menus = Object.entries(MENUS).map(([id, values]) => [byId(id).value, values]);
  return data.memories.filter(
    (memory) =>
      state.tile.test(memory) &&
      menus.every(([wanted, values]) => !wanted || values(memory).includes(wanted)) &&
      words.every((word) => memory.text.includes(word)),
  );
}

function showDetail(memory) {
  state.chosen = memory;
  for (const node of document.querySelectorAll("[data-at]")) {
    node.setAttribute("aria-current", Number(node.dataset.at) === memory?.at);
  }
  replace(byId("detail"), memory ? detailView(memory, page) : empty("A memory shows here in full."));
  byId("detail").scrollTop = 0;
}

function show() {
  const memories = matching();
  const total = data.memories.length;
  const none = total ? "No memory matches." : 'No memories yet. Save one with agentmem add "\u2026"';
  replace(byId("view"), memories.length ? VIEWS[state.view](memories, page) : empty(none));
  byId("view").scrollTop = 0;
  const some = memories.length < total ? `${number(memories.length)} of ` : "";
  replace(byId("count"), some + counted(total, "memory", "memories"));
  for (const tab of byId("tabs").children) tab.setAttribute("aria-pressed", tab.textContent === state.view);
  TILES.forEach((tile, at) => byId("tiles").children[at].setAttribute("aria-pressed", tile === state.tile));
  showDetail(memories.includes(state.chosen) ? state.chosen : memories[0]);
}

function change(changes) {
  Object.assign(state, changes);
  show();
}

function resetFilters(search) {
  for (const id of Object.keys(MENUS)) byId(id).value = "";
  byId("search").value = search;
  change({ tile: TILES[0] });
}

function fillMenu(id, values) {
  const counts = new Map();
  for (const value of data.memories.flatMap(values)) counts.set(value, (counts.get(value) ?? 0) + 1);
  const options = [...counts].sort((a, b) => b[1] - a[1]);
  replace(
    byId(id),
    html("option", { value: "" }, `Any ${id}`),
    options.map(([value, times]) => html("option", { value }, `${value} (${number(times)})`)),
  );
  byId(id).hidden = !options.length;
  byId(id).addEventListener("change", show);
}

function fillHeader() {
  document.title = `${data.project}: agentmem report`;
  replace(byId("project"), data.project);
  replace(byId("made"), `What agents remember, as of ${data.made.slice(0, 16).replace("T", " ")} UTC`);
  replace(byId("week"), data.week);
  byId("week").hidden = !data.week;
  replace(byId("tiles"), TILES.map((tile) => html(
    "button",
    { class: `tile ${tile.tone}`, click: () => change({ tile: tile === state.tile ? TILES[0] : tile }) },
    html("b", {}, number(data.memories.filter(tile.test).length)),
    tile.label,
  )));
  byId("problems").hidden = !data.problems.length;
  replace(
    byId("problems"),
    html("summary", {}, `${counted(data.problems.length, "thing")} to correct in the memory files`),
    data.problems.map((problem) => html("p", { class: "path" }, problem)),
  );
}

data.memories.forEach((memory, at) => {
  const { id, title, description, content, tags, files } = memory;
  Object.assign(memory, { at, text: fold([id, title, description, content, ...tags, ...files].join("\n")) });
  if (!page.withId.has(id) || memory.scope !== "global") page.withId.set(id, memory);
});
fillHeader();
for (const [id, values] of Object.entries(MENUS)) fillMenu(id, values);
replace(byId("tabs"), Object.keys(VIEWS).map((view) => html("button", { click: () => change({ view }) }, view)));
byId("search").addEventListener("input", show);
byId("clear").addEventListener("click", () => resetFilters(""));
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
show();
