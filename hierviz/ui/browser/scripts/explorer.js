// The Curves page's chart, table and examples. The server sends their values at every stop beforehand,
// so that following the operating point is only looking them up.

import { Curves } from "./curves.js";
import { element, kept, setText } from "./dom.js";
import * as point from "./point.js";

function numbersIn(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    return new Float32Array(bytes.buffer);
}

class Explorer {
    constructor() {
        this.hidden = new Set();
        this.curves = new Curves(this.hidden);
        this.table = element("table", { "aria-label": "Each run at the operating point" });
        this.note = element("small");
        this.cards = element("section", { class: "hv-cards" });
        const figures = element("div", { class: "hv-figures" }, element("div", { class: "hv-rows" }, this.table), this.note);
        this.root = element("div", { class: "hv-explorer" }, this.curves.root, figures, this.cards);
    }

    async update(data) {
        this.data = data;
        this.runs = data.runs.map((run) => ({
            ...run,
            x: numbersIn(run.x),
            y: numbersIn(run.y),
            columns: run.columns.map((texts) => texts.split(" ")),
            isLookedInto: run.name === data.run,
        }));
        this.buildTable();
        this.buildCards();
        const drawn = this.curves.update(data, this.runs, data.stops);
        point.follow("explorer", (stop) => this.show(stop));
        await drawn;
    }

    buildTable() {
        const headings = this.data.columns.map(({ name, title, help }) =>
            element("th", { scope: "col", title: help, "data-name": name }, title),
        );
        this.cells = this.runs.map(() => this.data.columns.map(() => element("td")));
        const rows = this.runs.map((run, number) => {
            const box = element("input", { type: "checkbox", style: `accent-color: ${run.colour}` });
            box.checked = !this.hidden.has(run.name);
            box.addEventListener("change", () => {
                this.hidden[box.checked ? "delete" : "add"](run.name);
                this.curves.redraw();
            });
            const name = element("th", { scope: "row" }, element("label", {}, box, element("span", {}, run.title)));
            return element("tr", { class: run.isLookedInto ? "hv-current" : undefined }, name, ...this.cells[number]);
        });
        const head = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Run"), ...headings));
        this.rows = rows;
        this.table.replaceChildren(head, element("tbody", {}, ...rows));
    }

    buildCards() {
        this.answers = this.data.examples.map(() => element("div", { class: "hv-answer" }));
        const cards = this.data.examples.map(({ text, image, label }, number) => {
            const about = element("p", { title: text }, text);
            const truth = label !== null && element("small", {}, "Label: ", element("b", {}, label));
            const words = element("div", {}, about, truth, this.answers[number]);
            return element("article", {}, image && element("img", { src: image, alt: "" }), words);
        });
        this.cards.setAttribute("aria-label", this.data.examplesTitle);
        this.cards.replaceChildren(element("small", {}, this.data.examplesTitle), ...cards);
    }

    show({ kind, value }) {
        const stop = this.data.stops.findIndex((one) => one.kind === kind && one.value === value);
        // The slider can hear of a new kind of point before this does.
        if (stop < 0) return;
        this.curves.show(stop);
        this.runs.forEach((run, number) => {
            run.columns.forEach((texts, column) => setText(this.cells[number][column], texts[stop]));
            this.rows[number].classList.toggle("hv-short", stop >= run.firstShort);
        });
        setText(this.note, this.runs.some((run) => stop >= run.firstShort) ? this.data.shortNote : "");
        this.data.examples.forEach(({ answers, answerAt }, number) => {
            const { text, note, sign, colour } = answers[answerAt[stop]] ?? { text: "n/a", note: "" };
            const place = this.answers[number];
            place.replaceChildren(
                element("b", {}, element("span", { style: `color: ${colour}` }, sign), ` ${text}`),
                element("small", {}, note),
            );
        });
    }
}

export default async function (place, data) {
    await kept(data.key, place, () => new Explorer()).update(data);
}
