// Gets the token, and never stores it: whoever takes the port next could read this origin's storage.
// What survives a reload is a ticket, which is worthless once the daemon that issued it has gone.

import {recall, remember} from './storage.js';

/** The token that the address or the last load leads to, or ''. Leaves the address clean. */
export async function findToken() {
    const [, kind, value] = location.hash.match(/[#&](token|ticket)=([^&]*)/) ?? [];
    if (kind) history.replaceState(null, '', location.pathname);
    if (kind === 'token') return decoded(value);
    const ticket = value ?? recall('sessionStorage', 'ticket');
    return ticket && await ask('/', {method: 'POST', headers: {'Quoth-Ticket': ticket}}, 'token');
}

/** Call only when the listener has just proved itself. */
export async function prepareForReload(token) {
    const ticket = await ask('/v1/ticket?lasting', {headers: {Authorization: `Bearer ${token}`}}, 'ticket');
    remember('sessionStorage', 'ticket', ticket);
}

async function ask(path, request, field) {
    try {
        return (await (await fetch(path, request)).json())[field] ?? '';
    } catch {
        return '';
    }
}

function decoded(text) {
    try {
        return decodeURIComponent(text);
    } catch {
        return text;
    }
}
