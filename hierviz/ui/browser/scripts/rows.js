// A table or a gallery whose rows can be opened. It is one stop for Tab, and the arrow keys move within it.

import { element, kept } from "./dom.js";

const MOVES = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -Infinity, End: Infinity };

function contentOf(cell) {
    const { text, note, sign, colour, image } = typeof cell === "string" ? { text: cell } : cell;
    const mark = sign && element("span", { style: `color: ${colour}`, "aria-hidden": true }, `${sign} `);
    return [
        image && element("img", { src: image, alt: "" }),
        text && element("span", { class: "hv-text", title: text }, mark, text),
        note && element("small", {}, note),
    ];
}

class Rows {
    constructor() {
        this.root = element("div", { class: "hv-rows", role: "group" });
        this.root.addEventListener("click", (event) => {
            const position = this.items.findIndex((item) => item.contains(event.target));
            if (this.buttons[position]) this.send(this.values[position]);
        });
        this.root.addEventListener("keydown", (event) => {
            const position = this.buttons.indexOf(event.target);
            if (position < 0 || !(event.key in MOVES)) return;
            event.preventDefault();
            this.enterAt(position + MOVES[event.key]).focus();
        });
    }

    update({ label, columns, rows, values, current, height, layout }, send) {
        const focused = this.buttons?.indexOf(document.activeElement) ?? -1;
        const place = JSON.stringify([values, current]);
        const hasMoved = place !== this.place;
        Object.assign(this, { values, send, place, buttons: [] });
        this.root.setAttribute("aria-label", label);
        this.root.style.maxHeight = `${height}px`;
        this.root.replaceChildren(layout === "gallery" ? this.gallery(rows) : this.table(columns, rows));
        this.items[current]?.classList.add("hv-current");
        this.buttons[current]?.setAttribute("aria-current", true);
        const entry = this.enterAt(focused < 0 ? (current ?? 0) : focused);
        if (focused >= 0) entry?.focus({ preventScroll: true });
        if (hasMoved) this.scrollTo(this.items[current]);
    }

    opener(content) {
        if (!this.values.length) return content;
        this.buttons.push(element("button", { type: "button", tabindex: -1 }, ...content));
        return [this.buttons.at(-1)];
    }

    table(columns, rows) {
        const look = (column) => ({ class: columns[column].isNumber ? "hv-number" : "hv-words" });
        const headings = columns.map(({ title, help }, column) =>
            element("th", { scope: "col", title: help || undefined, ...look(column) }, title),
        );
        this.items = rows.map(([first, ...others]) =>
            element(
                "tr",
                {},
                element("th", { scope: "row", ...look(0) }, ...this.opener(contentOf(first))),
                ...others.map((cell, column) => element("td", look(column + 1), ...contentOf(cell))),
            ),
        );
        const head = element("thead", {}, element("tr", {}, ...headings));
        return element("table", {}, head, element("tbody", {}, ...this.items));
    }

    gallery(rows) {
        this.items = rows.map((cells) => element("li", {}, ...this.opener(cells.flatMap(contentOf))));
        return element("ul", { class: "hv-gallery" }, ...this.items);
    }

    enterAt(position) {
        const entry = this.buttons[Math.min(Math.max(position, 0), this.buttons.length - 1)];
        for (const button of this.buttons) button.tabIndex = button === entry ? 0 : -1;
        return entry;
    }

    // Within the list only: the page stays where it is.
    scrollTo(item) {
        if (!item) {
            this.root.scrollTop = 0;
            return;
        }
        const [box, view] = [item.getBoundingClientRect(), this.root.getBoundingClientRect()];
        const top = view.top + (this.root.querySelector("thead")?.offsetHeight ?? 0);
        if (box.top < top || box.bottom > view.bottom) this.root.scrollTop += box.top - view.top - view.height / 3;
    }
}

export default function (place, data, send) {
    kept(data.key, place, () => new Rows()).update(data, send);
}
