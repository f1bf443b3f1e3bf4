// TikZ on standard input to SVG on standard output, with its fonts inside: an <img> loads no others.
const fs = require("node:fs");
const path = require("node:path");
const draw = require("node-tikzjax").default;

const fonts = path.join(path.dirname(require.resolve("node-tikzjax/package.json")), "css/bakoma/ttf");
const source = fs.readFileSync(0, "utf8");

function fontFace(name) {
  const file = path.join(fonts, `${name}.ttf`);
  if (!fs.existsSync(file)) return "";
  return `@font-face{font-family:${name};src:url(data:font/ttf;base64,${fs.readFileSync(file, "base64")})}`;
}

draw(source.includes("\\begin{document}") ? source : `\\begin{document}\n${source}\n\\end{document}`).then((svg) => {
  const names = new Set([...svg.matchAll(/font-family="(\w+)"/g)].map((match) => match[1]));
  process.stdout.write(svg.replace(/<svg[^>]*>/, (tag) => `${tag}<style>${[...names].map(fontFace).join("")}</style>`));
});
