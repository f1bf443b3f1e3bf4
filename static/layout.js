// A force layout. Nodes repel only within a grid's neighbouring cells, so a step is linear in their number.
const REACH = 90;
const LINK = 46;

/** Yields after each step. Nodes come most linked first, and start on a spiral with those in the middle. */
export function* layOut(nodes, edges, steps) {
  const parents = new Map(edges.map(([a, b]) => [b, a]).reverse());
  nodes.forEach((node, index) => {
    const [parent, angle] = [nodes.length > 60 && nodes[parents.get(index)], index * 2.39996];
    const radius = parent ? LINK : 26 * Math.sqrt(index);
    node.x = (parent?.x ?? 0) + radius * Math.cos(angle);
    node.y = (parent?.y ?? 0) + radius * Math.sin(angle);
  });
  for (let step = 0; step < steps; step++) {
    for (const node of nodes) [node.dx, node.dy] = [-node.x * 0.002, -node.y * 0.003];
    repel(nodes);
    for (const [a, b] of edges) attract(nodes[a], nodes[b]);
    const heat = 22 * (1 - step / steps) + 0.5;
    for (const node of nodes) {
      const scale = Math.min(1, heat / Math.hypot(node.dx, node.dy));
      node.x += node.dx * scale;
      node.y += node.dy * scale;
    }
    yield;
  }
}

function repel(nodes) {
  const cells = new Map();
  const cellOf = (node) => Math.floor(node.x / REACH) * 4096 + Math.floor(node.y / REACH);
  for (const node of nodes) cells.get(cellOf(node))?.push(node) ?? cells.set(cellOf(node), [node]);
  for (const node of nodes) {
    const cell = cellOf(node);
    for (const offset of [-4097, -4096, -4095, -1, 0, 1, 4095, 4096, 4097]) {
      for (const other of cells.get(cell + offset) ?? []) {
        const [x, y] = [node.x - other.x, node.y - other.y];
        const distance = Math.sqrt(x * x + y * y);
        if (!distance || distance > REACH) continue;
        const force = (0.22 * (REACH - distance)) / distance;
        node.dx += x * force;
        node.dy += y * force;
      }
    }
  }
}

function attract(a, b) {
  const [x, y] = [b.x - a.x, b.y - a.y];
  const distance = Math.hypot(x, y) || 1;
  const force = (0.12 * (distance - LINK)) / distance / Math.min(a.degree, b.degree);
  a.dx += x * force;
  a.dy += y * force;
  b.dx -= x * force;
  b.dy -= y * force;
}
