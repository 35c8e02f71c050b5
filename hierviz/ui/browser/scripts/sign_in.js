// Keeps the token that spares typing the password again. Unlike a cookie, it goes to no other port's server.

const NAME = "hierviz token";

export default function (place, { token }, send) {
    if (token) localStorage.setItem(NAME, token);
    else if (localStorage.getItem(NAME)) send(localStorage.getItem(NAME));
}
