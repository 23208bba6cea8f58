// Quoth's WebSocket protocol. It imports nothing and touches no document, so any page can use it.

const HEALTH_TIMEOUT_MS = 5000;

export class QuothError extends Error {
    constructor(code, message) {
        super(message);
        this.code = code;
    }
}

/** The daemon's /health, once the listener has proved that it knows the token. The token itself is not sent. */
export async function health(token, address = import.meta.url) {
    if (!crypto.subtle)
        throw new QuothError('insecure', 'Browsers allow dictation only over HTTPS or from 127.0.0.1.');
    const challenge = crypto.randomUUID();
    const url = new URL(`/health?challenge=${challenge}`, address);
    let answer;
    try {
        answer = await (await fetch(url, {redirect: 'error', signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS)})).json();
    } catch {
        throw new QuothError('unreachable', 'Quoth does not answer.');
    }
    const port = url.port || (url.protocol === 'https:' ? 443 : 80);
    if (!Array.isArray(answer?.proofs) || !answer.proofs.includes(await sign(token, `proof:${port}:${challenge}`)))
        throw new QuothError('wrong_token', 'The token is wrong, or the program at this address is not your Quoth.');
    return answer;
}

async function sign(key, message) {
    const bytes = text => new TextEncoder().encode(text);
    const hmac = await crypto.subtle.importKey('raw', bytes(key), {name: 'HMAC', hash: 'SHA-256'}, false, ['sign']);
    const signature = new Uint8Array(await crypto.subtle.sign('HMAC', hmac, bytes(message)));
    return Array.from(signature, byte => byte.toString(16).padStart(2, '0')).join('');
}

/** Resolves to a Connection. `address` is the daemon's, by default where this module came from. */
export async function connect(token, address = import.meta.url) {
    await health(token, address);
    if (/[^\w!#$%&'*+.^`|~-]/.test(token))
        throw new QuothError('unusable_token', 'A browser cannot send this token; use letters and digits in QUOTH_TOKEN.');
    const url = new URL('/v1/stream', address);
    url.protocol = url.protocol === 'https:' ? 'wss:' : 'ws:';
    const socket = new WebSocket(url, ['quoth', `bearer.${token}`]);
    return new Promise((resolve, reject) => {
        socket.onopen = () => resolve(new Connection(socket));
        socket.onclose = () => reject(new QuothError('refused', 'Quoth refused the connection; check allowed_origins.'));
    });
}

class Connection {
    #socket;
    #unnumbered = []; // listeners of takes that the daemon has not answered yet, oldest first
    #numbered = new Map();
    #latest = null;
    #watcher = null;

    constructor(socket) {
        this.#socket = socket;
        socket.onmessage = ({data}) => this.#route(JSON.parse(data));
        /** Resolves when the connection has ended, for whatever reason. */
        this.closed = new Promise(resolve => {
            socket.onclose = () => {
                resolve();
                for (const listener of [...this.#numbered.values(), ...this.#unnumbered])
                    abandon(listener, {code: 'disconnected', message: 'The connection to Quoth was lost.'});
            };
        });
    }

    /** Starts a take. `listener` gets its events, and always `done` as the last. */
    start(options, listener) {
        if (this.#watcher || this.#socket.readyState !== WebSocket.OPEN)
            throw new QuothError('unavailable', 'This connection is closed or watching; make another.');
        // The daemon applies every frame to the latest take, so an older one must stay silent.
        const send = frame => this.#latest === take && this.#socket.send(frame);
        const take = {
            send,
            setMode: mode => send(JSON.stringify({type: 'mode', mode})),
            stop: () => send('{"type": "stop"}'),
            cancel: () => send('{"type": "cancel"}'),
        };
        this.#latest = take;
        this.#unnumbered.push(event => {
            if (event.type === 'done' && this.#latest === take) this.#latest = null;
            listener(event);
        });
        send(JSON.stringify({...options, type: 'start'}, wellFormed));
        // One sample brings `listening` at once, so takes learn their numbers in the order in which they began.
        if (options.source !== 'microphone') send(new Int16Array(1));
        return take;
    }

    /** Gives `listener` the events of every take of the daemon's own microphone. The connection then starts none. */
    watch(listener) {
        this.#watcher = listener;
        this.#socket.send('{"type": "watch"}');
    }

    close() {
        this.#socket.close();
    }

    #route(event) {
        if (this.#watcher) return this.#watcher(event);
        if (event.code === 'no_take') return; // frames that crossed the end of their take
        if (event.take === 0 || event.code === 'busy') return abandon(this.#unnumbered.shift(), event);
        if (!this.#numbered.has(event.take)) this.#numbered.set(event.take, this.#unnumbered.shift());
        const listener = this.#numbered.get(event.take);
        if (event.type === 'done') this.#numbered.delete(event.take);
        listener?.(event);
    }
}

function abandon(listener, {code, message}) {
    listener?.({type: 'error', take: 0, code, message});
    listener?.({type: 'done', take: 0, text: ''});
}

// Slicing a string can leave half a surrogate pair, which the daemon refuses.
const wellFormed = (key, value) => typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '') : value;
