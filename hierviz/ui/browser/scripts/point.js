// The operating point as the browser knows it, which is ahead of the server during a drag.
// A stop is a place for it: {kind, value, text}.

const KEY_PAUSE_MS = 250;
const followers = new Map();
let report, timer, unanswered;
let isHeld = false;

export let current;

export function follow(name, follower) {
    followers.set(name, follower);
    if (current) follower(current);
}

function show(stop) {
    current = stop;
    for (const follower of followers.values()) follower(stop);
}

export function move(stop) {
    clearTimeout(timer);
    isHeld = true;
    show(stop);
}

export function release(run) {
    clearTimeout(timer);
    if (!isHeld) return;
    isHeld = false;
    unanswered = { kind: current.kind, value: current.value, run, turn: Date.now() };
    report(unanswered);
}

// Several presses of a key make one choice, and so one step of Back.
export function releaseAfterPause() {
    clearTimeout(timer);
    timer = setTimeout(release, KEY_PAUSE_MS);
}

// An answer to an earlier release than the latest must not pull the point back.
// The latest is sent again, as a change of page at the same moment loses it.
export function receive(stop, answeredTurn, send) {
    report = send;
    if (answeredTurn === unanswered?.turn) unanswered = undefined;
    if (unanswered) report(unanswered);
    if (!(isHeld || unanswered) || stop.kind !== current.kind) show(stop);
}
