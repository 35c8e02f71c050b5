import { element, kept, setText } from "./dom.js";
import * as point from "./point.js";

class Slider {
    constructor() {
        this.text = element("b");
        this.label = element("span");
        this.ends = [element("small"), element("small")];
        this.input = element("input", { type: "range", min: 0, step: 1 });
        this.root = element(
            "div",
            { class: "hv-slider" },
            element("span", {}, this.label, " ", this.text),
            element("div", {}, this.ends[0], this.input, this.ends[1]),
        );
        this.input.addEventListener("input", () => point.move(this.steps[this.input.value]));
        this.input.addEventListener("keydown", () => (this.isByKey = true));
        this.input.addEventListener("pointerdown", () => (this.isByKey = false));
        this.input.addEventListener("change", () => (this.isByKey ? point.releaseAfterPause() : point.release()));
        this.input.addEventListener("blur", () => point.release());
        // A drag that ends where it began is no change, but it is over.
        this.input.addEventListener("pointerup", () => point.releaseAfterPause());
    }

    update({ label, ends, steps }) {
        this.steps = steps;
        this.input.max = steps.length - 1;
        this.input.setAttribute("aria-label", label);
        setText(this.label, label);
        ends.forEach((words, end) => setText(this.ends[end], words));
    }

    show(stop) {
        const first = this.steps[0].value;
        const last = this.steps.at(-1).value;
        this.input.value = Math.round(((stop.value - first) / (last - first)) * this.input.max);
        this.input.setAttribute("aria-valuetext", stop.text);
        setText(this.text, stop.text);
    }
}

export default function (place, data, send) {
    const slider = kept(data.key, place, () => new Slider());
    slider.update(data);
    point.receive(data.stop, data.turn, send);
    point.follow("slider", (stop) => slider.show(stop));
}
