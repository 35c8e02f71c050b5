// What every page needs once: a history that Back can walk, and a way past the sidebar for the keyboard.

import { loadPlotly } from "./chart.js";
import { element } from "./dom.js";

// Streamlit adds an entry for each change of the URL, and a change of page makes up to three.
// Only the first after something that the user did is a step. The others complete it.
let hasActed = false;
for (const type of ["pointerup", "keydown", "click"]) addEventListener(type, () => (hasActed = true), true);
addEventListener("popstate", () => (hasActed = false));
const pushState = history.pushState.bind(history);
history.pushState = (...entry) => {
    if (hasActed) pushState(...entry);
    else history.replaceState(...entry);
    hasActed = false;
};

const skip = element("button", { class: "hv-skip", type: "button" }, "Skip to the page");
skip.addEventListener("click", () => {
    const title = document.querySelector("h1");
    title.tabIndex = -1;
    title.focus();
});
document.body.prepend(skip);

// It takes a while to load, which passes while the server works on the page. A chart reports any failure.
export default function (place, data) {
    loadPlotly(data.plotly).catch(() => {});
}
