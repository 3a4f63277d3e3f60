// Renders the lists and a memory's details. `page` holds the callbacks from app.js.

const ROWS_AT_ONCE = 100;
const USES = { shown: "shown in full", recalled: "recalled", read: "read", guard: "guard hits" };

const useCount = (memory) => Object.values(memory.uses).reduce((sum, times) => sum + times, 0);
const day = (date) => (date ?? "").slice(0, 10);
const badge = (tone, label = tone) => html("span", { class: `badge ${tone}` }, label);

function badges(memory) {
  return html(
    "span",
    { class: "badges" },
    badge(memory.type),
    badge("", memory.scope),
    memory.pinned && badge("pinned"),
    memory.guard && badge(memory.guard, `guard: ${memory.guard}`),
    memory.flags.map((flag) => badge("flag", flag)),
  );
}

/** Rows are made a batch at a time, so that the page stays quick however many there are. */
function rows(memories, page, trailing, below) {
  const row = (memory) => html(
    "button",
    { class: "row", click: () => page.choose(memory), ...page.marks(memory) },
    html("span", { class: "line" }, html("span", { class: "title cut" }, memory.title), badges(memory), trailing(memory)),
    below(memory),
  );
  const batch = (start) => {
    const end = start + ROWS_AT_ONCE;
    const click = (event) => {
      const next = batch(end);
      event.target.replaceWith(...next);
      next[0].focus();
    };
    const more = html("button", { class: "more", click }, `Show more (${number(memories.length - end)} left)`);
    return [...memories.slice(start, end).map(row), ...(end < memories.length ? [more] : [])];
  };
  return html("div", {}, batch(0));
}

function memoriesView(memories, page) {
  return rows(
    memories,
    page,
    (memory) => html("time", {}, day(memory.updated ?? memory.date)),
    (memory) => html("span", { class: "quiet cut" }, (memory.description || memory.content).slice(0, 240)),
  );
}

function guardsView(memories, page) {
  const guards = memories.filter((memory) => memory.guard);
  if (!guards.length) return empty("No guards here. Add one with --guard block --files PATH.");
  return rows(
    guards.sort((a, b) => a.guard.localeCompare(b.guard)),
    page,
    (memory) => html("span", { class: "total" }, counted(memory.uses.guard ?? 0, "hit")),
    (memory) => html("span", { class: "path quiet cut" }, [memory.files.join(", "), ...memory.rules].filter(Boolean).join("; ")),
  );
}

function usageView(memories, page) {
  const used = memories.filter(useCount).sort((a, b) => useCount(b) - useCount(a));
  if (!used.length) return empty("None of these memories has been used on this machine yet.");
  const part = (kind, times) => {
    const span = html("span", { class: kind, title: `${USES[kind]}: ${times}` });
    span.style.width = `${(100 * times) / useCount(used[0])}%`;
    return span;
  };
  const bar = (memory) => html(
    "span",
    { class: "bar" },
    Object.keys(USES).map((kind) => memory.uses[kind] && part(kind, memory.uses[kind])),
  );
  const total = (memory) => html("span", { class: "total" }, counted(useCount(memory), "use"));
  const keys = Object.entries(USES).map(([kind, label]) => key(kind, label));
  const never = `${number(memories.length - used.length)} never used`;
  return html("div", {}, html("div", { class: "legend" }, keys, never), rows(used, page, total, bar));
}

function detailView(memory, page) {
  const link = (label, click, style = "") => html("button", { class: `link ${style}`, click }, label);
  const part = (heading, items) => items.length && html("div", {}, html("h3", {}, heading), items);
  const linked = memory.links.map(({ id, type, direction }) => {
    const other = page.withId.get(id);
    const label = direction === "out" ? `${type} \u2192 ${other.title}` : `${type} \u2190 ${other.title}`;
    return link(label, () => page.choose(other));
  });
  const facts = {
    id: memory.id,
    tags: memory.tags.join(", "),
    saved: [day(memory.date), memory.agent && `by ${memory.agent}`].filter(Boolean).join(" "),
    updated: day(memory.updated),
    expires: memory.expires,
    use: Object.entries(memory.uses).map(([kind, times]) => `${USES[kind]}: ${times}`).join(", ") || "none",
    "last used": day(memory.lastUsed),
    metadata: memory.metadata,
    file: memory.path,
  };
  const said = Object.entries(facts).filter(([, value]) => value);
  return [
    html("h2", {}, memory.title),
    badges(memory),
    ...memory.notes.map((note) => html("p", { class: "notice" }, note)),
    memory.description && html("p", { class: "quiet" }, memory.description),
    html("div", { class: "content" }, memory.content),
    part("Files", memory.files.map((file) => link(file, () => page.showFile(file), "path"))),
    part("Rules", memory.rules.map((rule) => html("p", {}, rule))),
    part("Links", linked),
    html("dl", {}, said.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
  ];
}
