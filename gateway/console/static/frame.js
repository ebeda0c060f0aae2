// Runs in the sandboxed frame: shows the report that the console sends, and says how tall it is.
addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  const root = document.documentElement;
  root.innerHTML = data;
  new ResizeObserver(() => parent.postMessage(root.offsetHeight, "*")).observe(root);
});
