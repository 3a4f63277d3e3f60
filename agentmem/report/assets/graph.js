// Draws the graph of links and files. A graph library would be many times the size of the page.

// The most nodes to draw. More are unreadable, and the layout takes quadratic time.
const MOST_NODES = 400;
const LONGEST_LABEL = 26;
// Below this scale the labels are too small to read.
const LABEL_SCALE = 0.55;

/** The memories, what they are linked to, and their files. */
function graphOf(memories, withId) {
  const nodes = new Map();
  const edges = new Map();
  const nodeOf = (thing) => {
    if (!nodes.has(thing)) nodes.set(thing, { thing, at: nodes.size, near: new Set(), x: 0, y: 0 });
    return nodes.get(thing);
  };
  const join = (source, target, kind) => {
    const [from, to] = [nodeOf(source), nodeOf(target)];
    from.near.add(to);
    to.near.add(from);
    edges.set(`${from.at} ${to.at} ${kind}`, { from, to, kind });
  };
  for (const memory of memories) {
    for (const file of memory.files) join(memory, file, "");
    for (const link of memory.links) {
      const other = withId.get(link.id);
      if (link.direction === "out") join(memory, other, link.type);
      else join(other, memory, link.type);
    }
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}

function graphView(memories, page) {
  const { nodes, edges } = graphOf(memories, page.withId);
  if (!nodes.length) return empty("None of these memories has a link or a file.");
  const drawn = new Set(groupsOf(nodes).flat().slice(0, MOST_NODES));
  const size = layOut(groupsOf(drawn));
  const arrow = svg(
    "marker",
    { id: "arrow", viewBox: "0 0 8 8", refX: 16, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    svg("path", { d: "M0 0L8 4L0 8z" }),
  );
  const picture = svg(
    "svg",
    { role: "group", "aria-label": "Graph of links and files" },
    arrow,
    edges.filter((edge) => drawn.has(edge.from) && drawn.has(edge.to)).flatMap(drawEdge),
    [...drawn].map((node) => drawNode(node, page)),
  );
  panAndZoom(picture, size);
  const types = new Set([...drawn].map((node) => node.thing.type).filter(Boolean));
  const hint = drawn.size < nodes.length
    ? `Showing ${number(drawn.size)} of ${number(nodes.length)}: filter to see the others.`
    : "";
  const keys = [...[...types].sort(), "file"].map((type) => key(type));
  const legend = html("div", { class: "legend" }, keys, `Scroll to zoom, drag to move. ${hint}`);
  return html("div", { class: "graph" }, legend, picture);
}

function drawEdge({ from, to, kind }) {
  const ends = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
  if (!kind) return [svg("line", { ...ends, class: "to-file" })];
  const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 + 3 };
  return [svg("line", { ...ends, "marker-end": "url(#arrow)" }), svg("text", { ...middle, class: "kind" }, kind)];
}

function drawNode({ thing, x, y }, page) {
  const isFile = typeof thing === "string";
  const name = isFile ? thing : thing.title;
  const letters = [...name];
  const short = isFile
    ? `\u2026${letters.slice(-LONGEST_LABEL).join("")}`
    : `${letters.slice(0, LONGEST_LABEL).join("")}\u2026`;
  const open = () => (isFile ? page.showFile(thing) : page.choose(thing));
  return svg(
    "g",
    {
      class: `node ${isFile ? "file" : thing.type}`,
      transform: `translate(${x} ${y})`,
      role: "button",
      tabindex: 0,
      click: open,
      keydown: (event) => event.key === "Enter" && open(),
      ...(isFile ? {} : page.marks(thing)),
    },
    svg("title", {}, name),
    isFile ? svg("rect", { x: -6, y: -6, width: 12, height: 12, rx: 3 }) : svg("circle", { r: 9 }),
    svg("text", { y: 22 }, letters.length > LONGEST_LABEL + 1 ? short : name),
  );
}

function panAndZoom(picture, size) {
  // A small graph keeps its natural size, in the middle.
  const [width, height] = [Math.max(size.width, 720), Math.max(size.height, 420)];
  const box = { x: (size.width - width) / 2, y: (size.height - height) / 2, width, height };
  const scale = () => picture.getScreenCTM()?.a ?? 1;
  const update = () => {
    picture.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
    picture.classList.toggle("far", scale() < LABEL_SCALE);
    picture.style.setProperty("--grow", Math.max(1, LABEL_SCALE / scale()));
  };
  picture.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) return;
    box.x -= event.movementX / scale();
    box.y -= event.movementY / scale();
    update();
  });
  picture.addEventListener("wheel", (event) => {
    event.preventDefault();
    const factor = event.deltaY > 0 ? 1.15 : 1 / 1.15;
    if (factor > 1 ? box.width > width * 2 : scale() > 4) return;
    const pointer = new DOMPoint(event.clientX, event.clientY);
    const fixed = pointer.matrixTransform(picture.getScreenCTM().inverse());
    box.x = fixed.x + (box.x - fixed.x) * factor;
    box.y = fixed.y + (box.y - fixed.y) * factor;
    box.width *= factor;
    box.height *= factor;
    update();
  });
  queueMicrotask(update); // once it is in the page, and has a size
}
