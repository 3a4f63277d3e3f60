// Computes the positions of a graph's nodes, deterministically.
// A node is {near: Set of nodes}, and is given x and y.
//
// This is written by hand because the report is one self-contained file that loads nothing from
// the network. A library such as d3-force would have to be copied into this package and into
// every report, and would still leave the packing of unconnected groups to us.

const EDGE_LENGTH = 80;
const LAYOUT_STEPS = 90;
// Labels are wide, so the picture is stretched sideways and padded to match.
const STRETCH = 1.6;
const PADDING = { x: 90, y: 36 };

/** The connected components, largest first, each listed outwards from its most linked node. */
function groupsOf(nodes) {
  const left = new Set([...nodes].sort((a, b) => b.near.size - a.near.size));
  const groups = [];
  for (const hub of left) {
    const group = [hub];
    left.delete(hub);
    for (const node of group) {
      for (const other of node.near) if (left.delete(other)) group.push(other);
    }
    groups.push(group);
  }
  return groups.sort((a, b) => b.length - a.length);
}

/** The Fruchterman-Reingold force layout: all nodes repel, and edges attract. */
function relax(group) {
  const members = new Set(group);
  group.forEach((node, at) => {
    const radius = EDGE_LENGTH * Math.sqrt(at);
    const angle = at * 2.4; // the golden angle, which spreads them evenly
    node.x = radius * Math.cos(angle);
    node.y = radius * Math.sin(angle);
  });
  for (let step = 0; step < LAYOUT_STEPS; step++) {
    const reach = 2 * EDGE_LENGTH * (1 - step / LAYOUT_STEPS);
    for (const node of group) {
      const [x, y] = forceOn(node, group, members);
      const share = Math.min(0.2, reach / (Math.hypot(x, y) || 1));
      node.x += x * share;
      node.y += y * share;
    }
  }
}

function forceOn(node, group, members) {
  let x = -node.x * 0.6;
  let y = -node.y * 0.6;
  for (const other of group) {
    const dx = node.x - other.x;
    const dy = node.y - other.y;
    const push = EDGE_LENGTH ** 2 / (dx * dx + dy * dy + 1);
    x += dx * push;
    y += dy * push;
  }
  for (const other of node.near) {
    if (!members.has(other)) continue;
    const pull = Math.hypot(other.x - node.x, other.y - node.y) / EDGE_LENGTH;
    x += (other.x - node.x) * pull;
    y += (other.y - node.y) * pull;
  }
  return [x, y];
}

/** Lays out each group, packs them in rows, and returns the size of the whole. */
function layOut(groups) {
  const boxes = groups.map((group) => {
    relax(group);
    const xs = group.map((node) => (node.x *= STRETCH));
    const ys = group.map((node) => node.y);
    const left = Math.min(...xs) - PADDING.x;
    const top = Math.min(...ys) - PADDING.y;
    const width = Math.max(...xs) + PADDING.x - left;
    return { group, left, top, width, height: Math.max(...ys) + PADDING.y - top };
  });
  const area = boxes.reduce((sum, box) => sum + box.width * box.height, 0);
  const whole = { width: 0, height: 0 };
  let x = 0;
  let y = 0;
  for (const box of boxes.sort((a, b) => b.height - a.height)) {
    if (x && x + box.width > Math.max(whole.width, Math.sqrt(area * 2.4))) {
      [x, y] = [0, whole.height];
    }
    for (const node of box.group) {
      node.x += x - box.left;
      node.y += y - box.top;
    }
    x += box.width;
    whole.width = Math.max(whole.width, x);
    whole.height = Math.max(whole.height, y + box.height);
  }
  return whole;
}
