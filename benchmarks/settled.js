// Runs before a page's own scripts, and tells `serving.settle` whether anything is still to come.

// The numbers of fields in Streamlit's protocol.
const [RERUN_SCRIPT, METADATA, NEW_SESSION, SCRIPT_FINISHED] = [11, 2, 4, 6];
// The status of a script that another follows at once.
const FINISHED_EARLY_FOR_RERUN = 2;
let state = "asked";

// A message's kind, and its first byte. A field is a byte with its number, and then its length or its value.
function kindOf(message) {
    const bytes = new Uint8Array(message);
    let at = 0;
    while (at < bytes.length && bytes[at] >> 3 <= METADATA) at += 2 + bytes[at + 1];
    return [bytes[at] >> 3, bytes[at + 1]];
}

// Streamlit's page looks idle between sending a choice and hearing that the script has started.
window.WebSocket = class extends WebSocket {
    constructor(...settings) {
        super(...settings);
        this.addEventListener("message", ({ data }) => {
            const [kind, status] = kindOf(data);
            if (kind === NEW_SESSION) state = "running";
            if (kind === SCRIPT_FINISHED && status !== FINISHED_EARLY_FOR_RERUN && state === "running") state = "idle";
        });
    }

    send(message) {
        if (kindOf(message)[0] === RERUN_SCRIPT) state = "asked";
        super.send(message);
    }
};

window.isSettled = () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const isMoving = (animation) => animation.playState === "running" && animation.effect.getTiming().iterations < Infinity;
    return (
        state === "idle" &&
        all("[data-test-script-state=notRunning]").length > 0 &&
        all("[data-stale=true], [data-testid=stSkeleton]").length === 0 &&
        all("[data-testid=stBidiComponentRegular]").every((place) => place.ariaBusy === "false") &&
        !document.getAnimations().some(isMoving)
    );
};
