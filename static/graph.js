// The link graph on a canvas. Titles are drawn only where they fit, most linked first.
import { el } from "./dom.js";
import { layOut } from "./layout.js";

const MAX_LABELS = 70;
const LINE_HEIGHT = 16;
const FRAME_MILLISECONDS = 12;

export async function drawGraph(canvas) {
  const { around } = canvas.dataset;
  const response = await fetch(`/api/graph?around=${encodeURIComponent(around)}`);
  if (!response.ok) return;
  const graph = new Graph(canvas, await response.json());
  if (canvas.matches(".whole")) graph.allowExploring(document.querySelector(".graph-tools"));
  const steps = layOut(graph.nodes, graph.edges, 160);
  (function frame() {
    let done = false;
    for (const end = performance.now() + FRAME_MILLISECONDS; !done && performance.now() < end; ) done = steps.next().done;
    graph.draw();
    if (done) canvas.dataset.settled = "";
    else requestAnimationFrame(frame);
  })();
}

class Graph {
  constructor(canvas, { nodes, edges }) {
    Object.assign(this, { canvas, nodes, edges, zoom: 1, panX: 0, panY: 0, wanted: "", labels: [] });
    for (const node of nodes) Object.assign(node, { degree: 0, near: new Set() });
    for (const [a, b] of edges.flatMap((edge) => [edge, edge.toReversed()])) nodes[a].degree = nodes[a].near.add(nodes[b]).size;
    this.centre = canvas.dataset.around ? nodes[0] : null;
    canvas.addEventListener("pointermove", (event) => this.hover(event));
    canvas.addEventListener("click", (event) => !this.dragged && this.at(event) && location.assign(this.at(event).url));
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  allowExploring(tools) {
    tools.hidden = false;
    tools.addEventListener("input", (event) => this.change({ wanted: event.target.value.trim().toLowerCase() }));
    tools.addEventListener("click", ({ target }) => target.dataset.zoom && this.zoomBy(Number(target.dataset.zoom), 0, 0));
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), event.offsetX - this.canvas.clientWidth / 2, event.offsetY - this.canvas.clientHeight / 2);
    });
    this.canvas.addEventListener("pointerdown", (event) => {
      this.dragged = false;
      this.grip = [event.clientX - this.panX, event.clientY - this.panY];
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons || !this.grip) return;
      const [panX, panY] = [event.clientX - this.grip[0], event.clientY - this.grip[1]];
      if (this.dragged || Math.hypot(panX - this.panX, panY - this.panY) > 4) this.change({ panX, panY, dragged: true });
    });
  }

  change(state) {
    Object.assign(this, state);
    cancelAnimationFrame(this.pending);
    this.pending = requestAnimationFrame(() => this.draw());
  }

  zoomBy(factor, x, y) {
    const zoom = Math.min(Math.max(this.zoom * factor, 0.5), 60);
    this.change({ zoom, panX: x - ((x - this.panX) * zoom) / this.zoom, panY: y - ((y - this.panY) * zoom) / this.zoom });
  }

  /** A title lies over the dots, so it is hit first. */
  at({ offsetX, offsetY }) {
    const isUnder = ({ x, y, width }) => offsetX >= x && offsetX <= x + width && offsetY >= y - LINE_HEIGHT + 4 && offsetY <= y + 4;
    const label = [...this.labels, this.passing].find((one) => one && isUnder(one));
    if (label) return label.node;
    const distance = (node) => Math.hypot(node.left - offsetX, node.top - offsetY);
    if (this.hovered && distance(this.hovered) < 14 && this.passing?.node === this.hovered) {
      const isOnAnother = this.nodes.some((node) => node !== this.hovered && distance(node) <= node.radius);
      if (!isOnAnother) return this.hovered; // on the way from a dot to its title
    }
    return this.nodes.filter((node) => distance(node) < 14).sort((a, b) => distance(a) - distance(b))[0];
  }

  hover(event) {
    const hovered = this.at(event);
    this.canvas.style.cursor = hovered ? "pointer" : "";
    if (hovered !== this.hovered) this.change({ hovered });
  }

  colour(name) {
    const probe = document.body.appendChild(el("i"));
    probe.style.color = `var(--${name})`;
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  }

  /** Fits the layout to the canvas, and gives how large a node may be drawn. */
  project(width, height) {
    const fit = (axis, room) => {
      const values = this.nodes.map((node) => node[axis]);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      return [(low + high) / 2, Math.min(room / (high - low || 1), 3) * this.zoom];
    };
    const [[midX, scaleX], [midY, scaleY]] = [fit("x", width - Math.min(160, width / 4)), fit("y", height - 60)];
    for (const node of this.nodes) {
      node.left = (node.x - midX) * scaleX + width / 2 + this.panX;
      node.top = (node.y - midY) * scaleY + height / 2 + this.panY - 6;
    }
    return Math.min(Math.max(Math.min(scaleX, scaleY) * 1.6, 0.6), 1.2);
  }

  draw() {
    const { canvas, nodes, hovered, wanted } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const size = this.project(width, height);
    const [accent, muted, rule, ink, paper] = ["accent", "muted", "rule", "ink", "paper"].map(this.colour);
    const isWanted = (node) => (wanted ? node.title.toLowerCase().includes(wanted) : node === this.centre);
    const isLit = (node) => (hovered ? node === hovered || hovered.near.has(node) : isWanted(node));
    const stroke = (pairs, colour) => {
      pen.beginPath();
      for (const [a, b] of pairs) pen.moveTo(a.left, a.top), pen.lineTo(b.left, b.top);
      pen.strokeStyle = colour;
      pen.stroke();
    };
    pen.lineWidth = Math.min(size, 1);
    stroke(this.edges.map(([a, b]) => [nodes[a], nodes[b]]), rule);
    if (hovered) stroke([...hovered.near].map((node) => [hovered, node]), accent);
    const visible = nodes.filter(({ left, top }) => left > 0 && top > 0 && left < width && top < height);
    const lit = visible.filter(isLit);
    for (const [group, colour, extra] of [[visible, muted, 0], [lit, accent, 1.5]]) {
      pen.globalAlpha = group === visible && visible.length > 60 ? 0.4 : 1;
      pen.beginPath();
      for (const node of group) {
        node.radius = size * Math.min(2 + Math.sqrt(node.degree) * 0.7, 9);
        pen.moveTo(node.left + node.radius + extra, node.top);
        pen.arc(node.left, node.top, node.radius + extra, 0, 7);
      }
      pen.fillStyle = colour;
      pen.fill();
    }
    Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: ink, strokeStyle: paper, lineWidth: 4, lineJoin: "round" });
    // Titles stay put while the pointer crosses other dots on its way to one.
    this.labels = this.place(pen, wanted ? visible.filter(isWanted) : visible);
    for (const label of this.labels) write(pen, label);
    this.passing = hovered && (this.labels.find((label) => label.node === hovered) ?? this.placeAside(pen, hovered));
    if (hovered) write(Object.assign(pen, { fillStyle: accent }), this.passing);
  }

  /** The title of a dot that has none, where it covers no other: under it, over it, or else in the corner. */
  placeAside(pen, node) {
    const under = this.labelOf(pen, node);
    const over = { ...under, y: node.top - node.radius - 5 };
    const isFree = (label) => !this.labels.some((other) => touch(label, other, LINE_HEIGHT));
    return [under, over].find(isFree) ?? { ...under, x: 6, y: LINE_HEIGHT };
  }

  labelOf(pen, node) {
    const text = node.title.length > 30 ? `${node.title.slice(0, 28)}…` : node.title;
    const { width } = pen.measureText(text);
    const x = Math.min(Math.max(node.left - width / 2, 2), this.canvas.clientWidth - width - 2);
    return { node, text, width, x, y: node.top + node.radius + 13 };
  }

  /** The titles that fit beside each other. */
  place(pen, nodes) {
    const [placed, apart] = [[], nodes.length > 60 ? 34 : LINE_HEIGHT];
    for (const node of nodes.slice(0, 600)) {
      const label = this.labelOf(pen, node);
      if (!placed.some((other) => touch(label, other, apart))) placed.push(label);
      if (placed.length === MAX_LABELS) break;
    }
    return placed;
  }
}

function touch(one, other, apart) {
  return one.x < other.x + other.width + 8 && other.x < one.x + one.width + 8 && Math.abs(one.y - other.y) < apart;
}

function write(pen, { text, x, y }) {
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
