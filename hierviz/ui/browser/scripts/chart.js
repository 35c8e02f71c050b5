// A Plotly figure in the page's theme. It is updated in place, which keeps the reader's zoom.

import { element, kept } from "./dom.js";

const NARROW_PIXELS = 560;
const LEGEND_ROW_PIXELS = 20;
const EXPAND = { width: 16, height: 16, path: "M1 1h5v2H3v3H1zM10 1h5v5h-2V3h-3zM1 10h2v3h3v2H1zM13 10h2v5h-5v-2h3z" };
let loading;

export function loadPlotly(url) {
    loading ??= new Promise((resolve, reject) => {
        const script = element("script", { src: url });
        script.onload = () => resolve(window.Plotly);
        script.onerror = () => reject(new Error("The charts' script did not load. Reload the page."));
        document.head.append(script);
    });
    return loading;
}

function templateFor(node) {
    const style = getComputedStyle(node);
    const [color, background, grid, family] = ["text-color", "background-color", "border-color-light", "font"].map(
        (name) => style.getPropertyValue(`--st-${name}`),
    );
    const axis = { gridcolor: grid, zerolinecolor: grid, automargin: true, title: { standoff: 8 } };
    return {
        layout: {
            font: { color, family, size: 13 },
            paper_bgcolor: background,
            plot_bgcolor: background,
            xaxis: axis,
            yaxis: axis,
            legend: { bgcolor: "transparent", font: { size: 12 } },
            hoverlabel: { bgcolor: background, font: { color, family } },
            modebar: { bgcolor: background, color: "#888888", activecolor: color },
        },
    };
}

// Beside a narrow chart, a legend would leave it no room.
function moveLegendBelow({ data, layout }) {
    if (layout.showlegend === false || layout.legend?.orientation === "h") return;
    const entries = data.filter((trace) => trace.name && trace.showlegend !== false && !trace.legend);
    layout.legend = { ...layout.legend, orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom" };
    layout.height += LEGEND_ROW_PIXELS * entries.length;
}

export class Chart {
    constructor() {
        this.plot = element("div");
        this.frame = element("div", { class: "hv-frame" }, this.plot);
        this.root = element("div", { class: "hv-chart", role: "figure" }, this.frame);
        new ResizeObserver(() => this.draw()).observe(this.root);
    }

    async update(data) {
        this.data = data;
        this.root.setAttribute("aria-label", data.alt);
        this.root.classList.toggle("hv-wide", Boolean(data.isWide));
        this.frame.style.minHeight = `${data.height}px`;
        this.Plotly = await loadPlotly(data.plotly);
        await this.draw();
    }

    async draw() {
        const width = this.frame.clientWidth;
        if (!this.Plotly || !width) return;
        const height = document.fullscreenElement === this.root ? this.root.clientHeight : this.data.height;
        const template = templateFor(this.root);
        const drawn = [JSON.stringify([width, height, template, this.data.view, this.data.config]), this.data.figure];
        if (drawn.every((part, place) => part === this.drawn?.[place])) return;
        const isFirst = !this.drawn;
        this.drawn = drawn;

        const figure = this.figure();
        Object.assign(figure.layout, { width, height, template, uirevision: this.data.view });
        if (width < NARROW_PIXELS) moveLegendBelow(figure);
        const ready = this.Plotly.react(this.plot, figure.data, figure.layout, this.config());
        if (isFirst) this.listen();
        await ready;
    }

    figure() {
        return JSON.parse(this.data.figure);
    }

    // The same object each time: a changed configuration makes Plotly start afresh, without the zoom.
    config() {
        this.buttons ??= [
            [this.cameraButton()],
            ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"],
            [{ name: "Full screen", icon: EXPAND, click: () => this.toggleFullScreen() }],
        ];
        const hasAxes = !this.data.figure.includes('"type":"treemap"');
        this.settings ??= { ...this.data.config, modeBarButtons: hasAxes ? this.buttons : this.buttons.toSpliced(1, 1) };
        return this.settings;
    }

    cameraButton() {
        const save = () => this.Plotly.downloadImage(this.portable(this.forExport()), this.data.config.toImageButtonOptions);
        return { name: "Save as an image", icon: this.Plotly.Icons.camera, click: save };
    }

    forExport() {
        return { data: this.plot.data, layout: this.plot.layout };
    }

    // An image can't reach the page's font, so text that was measured in that font would overlap.
    portable({ data, layout }) {
        return { data, layout: { ...layout, font: { ...layout.font, family: this.data.imageFont } } };
    }

    toggleFullScreen() {
        if (document.fullscreenElement) document.exitFullscreen();
        else this.root.requestFullscreen();
    }

    listen() {
        const clicked = ({ points: [{ x, y, id, customdata }] }) => {
            if (this.data.isClickable) this.send({ x, y, id, customdata });
            // The server draws the next view, so Plotly must not zoom to a tile by itself.
            return false;
        };
        this.plot.on("plotly_click", clicked);
        this.plot.on("plotly_treemapclick", clicked);
    }
}

export default async function (place, data, send) {
    const chart = kept(data.key, place, () => new Chart());
    chart.send = send;
    await chart.update(data);
}
