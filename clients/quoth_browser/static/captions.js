// Live captions of what other clients dictate into the daemon's own microphone.

import {Link} from './link.js';
import {liveWords, span} from './words.js';

const MAX_LINES = 200;

export class Captions {
    #log;
    #onProblem;
    #link = null;
    #lines = new Map();

    constructor(log, onProblem) {
        this.#log = log;
        this.#onProblem = onProblem;
    }

    get watching() {
        return this.#link !== null;
    }

    watch(token) {
        this.#link?.close();
        this.#link = new Link(token, {
            onOpen: connection => {
                this.#lines.clear(); // a restarted daemon counts its takes from 1 again
                connection.watch(event => this.#show(event));
            },
        });
    }

    stop() {
        this.#link?.close();
        this.#link = null;
        this.#log.replaceChildren();
    }

    #show(event) {
        const log = this.#log;
        const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
        if (event.code === 'forbidden') this.stop();
        if (event.type === 'error') this.#onProblem(event.message);
        if (event.type === 'partial') this.#liveEnd(event.take).replaceChildren(...liveWords(event));
        if (event.type === 'final') {
            const live = this.#liveEnd(event.take);
            live.replaceChildren();
            if (event.text) live.before(event.text);
        }
        if (event.type === 'done') {
            const line = this.#lines.get(event.take)?.parentElement;
            if (!line?.textContent) line?.remove();
            this.#lines.delete(event.take);
        }
        if (atEnd) log.scrollTop = log.scrollHeight;
    }

    /** The end of a take's line, where its words in progress go. Screen readers get only the finals before it. */
    #liveEnd(take) {
        if (!this.#lines.has(take)) {
            const line = Object.assign(document.createElement('p'), {dir: 'auto'});
            this.#lines.set(take, line.appendChild(span('', '')));
            line.firstChild.setAttribute('aria-hidden', 'true');
            this.#log.append(line);
            if (this.#log.children.length > MAX_LINES) this.#log.firstChild.remove();
        }
        return this.#lines.get(take);
    }
}
