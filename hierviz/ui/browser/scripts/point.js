// The operating point as the browser knows it, which is ahead of the server during a drag.
// A stop is a place for it: {kind, value, text}.

const KEY_PAUSE_MS = 250;
const followers = new Map();
let report, timer;
let turn = 0;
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
    turn = Date.now();
    report({ kind: current.kind, value: current.value, run, turn });
}

// Several presses of a key make one choice, and so one step of Back.
export function releaseAfterPause() {
    clearTimeout(timer);
    timer = setTimeout(release, KEY_PAUSE_MS);
}

// An answer to an earlier release than the latest must not pull the point back.
export function receive(stop, answeredTurn, send) {
    report = send;
    const isLate = isHeld || (answeredTurn !== null && answeredTurn < turn);
    if (!isLate || stop.kind !== current.kind) show(stop);
}
