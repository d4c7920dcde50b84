// Zoom and search. Names are only ever read from, and written to, textContent.
const frames = [...document.querySelectorAll(".frame")].map((node) => ({
  node,
  x: parseFloat(node.getAttribute("x")),
  width: parseFloat(node.getAttribute("width")),
  y: parseFloat(node.getAttribute("y")),
  name: node.querySelector("text").textContent,
}));
const details = document.getElementById("details");
const search = document.getElementById("search");
const ROUNDING = 1e-5;

function zoom(to) {
  for (const frame of frames) {
    const left = Math.max(frame.x, to.x);
    const right = Math.min(frame.x + frame.width, to.x + to.width);
    frame.node.classList.toggle("hidden", right - left < ROUNDING);
    frame.node.classList.toggle("caller", frame.y > to.y);
    frame.node.setAttribute("x", (100 * (left - to.x)) / to.width + "%");
    frame.node.setAttribute("width", (100 * Math.max(right - left, 0)) / to.width + "%");
  }
}

// Frames are in the order of a walk from the root, so one inside a match is not counted again.
function find(text) {
  let share = 0;
  let end = 0;
  for (const frame of frames) {
    const found = text !== "" && frame.name.toLowerCase().includes(text.toLowerCase());
    frame.node.classList.toggle("found", found);
    if (found && frame.x >= end - ROUNDING) {
      share += frame.width;
      end = frame.x + frame.width;
    }
  }
  search.textContent = text ? `Search: ${share.toFixed(1)}% match` : "Search";
}

for (const frame of frames) {
  frame.node.onclick = () => zoom(frame);
  frame.node.onmouseover = () => (details.textContent = frame.node.firstChild.textContent);
}
search.onclick = () => find(prompt("Part of a name") || "");
document.onkeydown = (event) => {
  if (event.key === "Escape") {
    zoom(frames[0]);
    find("");
  }
};
