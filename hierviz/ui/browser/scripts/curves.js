// The curves, with a disc on each that follows the operating point and can be dragged.
// The discs lie over the figure: moving one of Plotly's own markers takes several frames.

import { Chart } from "./chart.js";
import { element } from "./dom.js";
import * as point from "./point.js";

const REACH_PIXELS = { mouse: 9, touch: 20 };
const TIP_GAP = 14;

function distanceToSegment([x, y], [startX, startY], [endX, endY]) {
    const [alongX, alongY] = [endX - startX, endY - startY];
    const share = ((x - startX) * alongX + (y - startY) * alongY) / (alongX ** 2 + alongY ** 2 || 1);
    const part = Math.min(Math.max(share, 0), 1);
    return Math.hypot(x - startX - part * alongX, y - startY - part * alongY);
}

// The position of the lowest of the numbers, passing over NaN; or -1.
function positionOfLeast(numbers, below = Infinity) {
    return numbers.reduce((best, value, place) => (value < (numbers[best] ?? below) ? place : best), -1);
}

export class Curves extends Chart {
    constructor(hidden) {
        super();
        this.hidden = hidden;
        this.layer = element("div", { class: "hv-discs" });
        this.tip = element("div", { class: "hv-tip", hidden: "" });
        this.frame.append(this.layer, this.tip);
        const on = (type, listener) => this.frame.addEventListener(type, listener, { capture: true, passive: false });
        on("pointerdown", (event) => this.grab(event));
        on("pointermove", (event) => (this.grabbed ? this.drag(event) : this.hover(event)));
        on("pointerleave", (event) => event.target === this.frame && (this.tip.hidden = true));
        on("lostpointercapture", (event) => event.target === this.frame && this.letGo());
        // Plotly would take the same touch for a zoom.
        on("touchstart", (event) => {
            if (!this.grabbed) return;
            event.preventDefault();
            event.stopPropagation();
        });
    }

    async update(data, runs, stops) {
        Object.assign(this, { runs, stops });
        this.discs = runs.map((run) =>
            element("i", { style: `background: ${run.colour}`, class: run.isLookedInto ? "hv-current" : undefined }),
        );
        this.layer.replaceChildren(...this.discs);
        await super.update(data);
        this.placeDiscs();
    }

    // The table beside the chart is its legend.
    figure(hasLegend = false) {
        const figure = super.figure();
        for (const trace of figure.data.filter((one) => one.legendgroup)) {
            trace.visible = !this.hidden.has(this.runs[trace.legendgroup].name);
            trace.showlegend &&= hasLegend;
        }
        Object.assign(figure.layout, { hoverdistance: REACH_PIXELS.mouse, modebar: { orientation: "v" } });
        Object.assign(figure.layout.margin, { t: 30, r: 30 });
        return figure;
    }

    redraw() {
        this.drawn = [];
        return this.draw();
    }

    // A run that is one point has its own marker, which no drag can move.
    hasDisc(run) {
        return !run.isFixed && !this.hidden.has(run.name);
    }

    forExport() {
        const shown = this.runs.filter((run) => this.hasDisc(run));
        const discs = {
            x: shown.map((run) => run.x[this.stop]),
            y: shown.map((run) => run.y[this.stop]),
            mode: "markers",
            marker: { size: 13, color: shown.map((run) => run.colour), line: { color: "white", width: 2 } },
            name: this.stops[this.stop].text,
            legend: "legend2",
        };
        return { data: [...this.figure(true).data, discs], layout: { ...this.plot.layout, width: 900, height: 500 } };
    }

    listen() {
        this.plot.on("plotly_afterplot", () => this.placeDiscs());
        this.plot.on("plotly_relayouting", () => this.placeDiscs());
        this.plot.on("plotly_hover", () => (this.isOnMark = this.tip.hidden = true));
        this.plot.on("plotly_unhover", () => (this.isOnMark = false));
    }

    show(stop) {
        this.stop = stop;
        this.placeDiscs();
    }

    pixelOf(run, stop) {
        const { xaxis, yaxis } = this.plot._fullLayout;
        const [x, y] = [run.x[stop], run.y[stop]];
        return isNaN(x + y) ? [NaN, NaN] : [xaxis._offset + xaxis.l2p(x), yaxis._offset + yaxis.l2p(y)];
    }

    isInside([x, y]) {
        const { xaxis, yaxis } = this.plot._fullLayout;
        const within = (pixel, axis) => pixel >= axis._offset - 1 && pixel <= axis._offset + axis._length + 1;
        return within(x, xaxis) && within(y, yaxis);
    }

    placeDiscs() {
        if (!this.plot._fullLayout?.xaxis) return;
        this.runs.forEach((run, number) => {
            const [x, y] = this.pixelOf(run, this.stop);
            const disc = this.discs[number];
            disc.hidden = !this.hasDisc(run) || !this.isInside([x, y]);
            disc.style.translate = `${x}px ${y}px`;
        });
    }

    pointerAt(event) {
        const box = this.plot.getBoundingClientRect();
        return [event.clientX - box.left, event.clientY - box.top];
    }

    // A disc comes before a curve that passes under it. Elsewhere, a drag zooms as usual.
    runUnder(event) {
        if (!this.plot._fullLayout?.xaxis || event.target.closest(".modebar")) return undefined;
        const pointer = this.pointerAt(event);
        if (!this.isInside(pointer)) return undefined;
        const reach = REACH_PIXELS[event.pointerType] ?? REACH_PIXELS.mouse;
        const runs = this.runs.filter((run) => this.hasDisc(run));
        const to = (run, start, end) => distanceToSegment(pointer, this.pixelOf(run, start), this.pixelOf(run, end));
        const toDisc = (run) => to(run, this.stop, this.stop);
        const toCurve = (run) => Math.min(...this.stops.map((_, stop) => to(run, stop, stop + 1)).filter(isFinite));
        return runs[positionOfLeast(runs.map(toDisc), reach)] ?? runs[positionOfLeast(runs.map(toCurve), reach)];
    }

    grab(event) {
        this.grabbed = event.button === 0 ? this.runUnder(event) : undefined;
        if (!this.grabbed) return;
        event.preventDefault();
        this.frame.setPointerCapture(event.pointerId);
        this.Plotly.Fx.unhover(this.plot);
        this.isOnMark = false;
        this.tip.hidden = true;
        this.drag(event);
    }

    // Where several stops give one point, the nearest to the present stop wins.
    stopNear([x, y], run) {
        const distances = this.stops.map((_, stop) => {
            const [stopX, stopY] = this.pixelOf(run, stop);
            return Math.hypot(stopX - x, stopY - y) + 1e-6 * Math.abs(stop - (this.stop ?? 0));
        });
        return positionOfLeast(distances);
    }

    drag(event) {
        point.move(this.stops[this.stopNear(this.pointerAt(event), this.grabbed)]);
    }

    // Says what a click here would choose.
    hover(event) {
        const run = event.buttons ? undefined : this.runUnder(event);
        this.frame.classList.toggle("hv-grab", Boolean(run));
        // Plotly has its own words for a diamond or a square.
        this.tip.hidden = !run || this.isOnMark;
        if (this.tip.hidden) return;
        const [x, y] = this.pointerAt(event);
        const stop = this.stopNear([x, y], run);
        const figures = this.data.columns.map(({ title }, column) => `${title}: ${run.columns[column][stop]}`);
        this.tip.replaceChildren(element("b", {}, run.title), [this.stops[stop].text, ...figures].join("\n"));
        const beside = (at, size, room) => `${Math.max(at + TIP_GAP + size < room ? at + TIP_GAP : at - TIP_GAP - size, 0)}px`;
        this.tip.style.left = beside(x, this.tip.offsetWidth, this.frame.clientWidth);
        this.tip.style.top = beside(y, this.tip.offsetHeight, this.frame.clientHeight);
        this.tip.style.borderColor = run.colour;
    }

    letGo() {
        point.release(this.grabbed?.name);
        this.grabbed = undefined;
    }
}
