mermaid.initialize({ startOnLoad: false, securityLevel: "strict", theme: "neutral", htmlLabels: false });

addEventListener("message", async ({ source, data }) => {
  if (source !== parent) return;
  const drawn = [];
  for (const [index, text] of data.entries()) {
    try {
      document.body.innerHTML = (await mermaid.render(`diagram${index}`, text)).svg;
      const picture = document.querySelector("svg");
      drawn.push({ svg: new XMLSerializer().serializeToString(picture), width: Math.ceil(picture.viewBox.baseVal.width) });
    } catch {
      drawn.push(null);
    }
  }
  parent.postMessage(drawn, "*");
});
