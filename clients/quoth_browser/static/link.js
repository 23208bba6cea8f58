// Keeps a connection to the daemon, and makes a new one whenever it is lost.

import {connect, health} from './quoth.js';

const RETRY_MS = 1000;
const pause = () => new Promise(resolve => setTimeout(resolve, RETRY_MS));

export class Link {
    /** connecting, loading, ready, or the code of what is wrong */
    state = 'connecting';
    problem = '';
    model = '';
    connection = null;
    #closed = false;

    constructor(token, {onOpen, onChange = () => {}}) {
        this.#keep(token, onOpen, state => {
            if (this.#closed) return;
            Object.assign(this, state);
            onChange();
        });
    }

    close() {
        this.#closed = true;
        this.connection?.close();
    }

    async #keep(token, onOpen, report) {
        while (!this.#closed) {
            try {
                const connection = await connect(token);
                if (this.#closed) return connection.close();
                this.connection = connection;
                onOpen(connection);
                this.#followLoading(token, connection, report);
                await connection.closed;
                report({connection: null, state: 'unreachable'});
            } catch (error) {
                report({state: error.code, problem: error.message});
            }
            await pause();
        }
    }

    async #followLoading(token, connection, report) {
        while (this.connection === connection && !this.#closed) {
            const answer = await health(token).catch(() => null);
            if (answer && this.connection === connection) report({state: answer.status, model: answer.model});
            if (answer?.status === 'ready') return;
            await pause();
        }
    }
}
