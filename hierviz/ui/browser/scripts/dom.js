// Users' text reaches the page only as text nodes and attribute values, never as markup.

export function element(tag, attributes = {}, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (value !== undefined) node.setAttribute(name, value);
    }
    node.append(...children.filter(Boolean));
    return node;
}

export function setText(node, text) {
    if (node.textContent !== text) node.textContent = text;
}

const parts = new Map();

// Streamlit gives a part a new place when something appears above it. Its zoom and scrolling must last.
export function kept(key, place, make) {
    if (!parts.has(key)) parts.set(key, make());
    const part = parts.get(key);
    if (part.root.parentNode !== place) place.append(part.root);
    return part;
}
