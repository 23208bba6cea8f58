// Turns keys into takes, and the daemon's events into text.

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Focus} from './focus.js';
import {Keys} from './keys.js';
import {Overlay} from './overlay.js';
import {Typist} from './typist.js';

const TAP_MS = 300;

function tell(message, title = 'Quoth') {
    Main.notify(title, message);
}

class Take {
    number = 0; // until the daemon has answered
    listening = false;
    handsFree = false;
    stopped = false;
    cancelled = false;
    withheld = false;
    partial = '';

    constructor(place) {
        this.place = place;
    }
}

export class Dictation {
    constructor(scope, daemon, settings) {
        this._daemon = daemon;
        this._settings = settings;
        this._focus = new Focus(scope);
        this._typist = scope.own(new Typist(scope, this._focus));
        this._overlay = scope.own(new Overlay());
        this._keys = scope.own(new Keys(scope));
        // Oldest first: a new take may start while the last one is decoding.
        this._takes = [];
        this._previous = null;

        scope.connect(this._keys, 'pressed', () => this._open ? this._stop(this._open) : this._start());
        scope.connect(this._keys, 'released', (_keys, milliseconds) => this._onRelease(milliseconds));
        scope.connect(this._keys, 'escape', () => this._cancel());
        scope.connect(this._keys, 'unavailable', (_keys, shortcut) =>
            tell(`The shortcut ${shortcut} is taken or unknown; choose another in Quoth’s preferences.`));
        scope.connect(settings, 'changed::shortcut', () => this._keys.bind(settings.get_string('shortcut')));
        this._keys.bind(settings.get_string('shortcut'));

        scope.connect(daemon, 'changed', () => this._show());
        scope.connect(daemon, 'gone', () => this._onDaemonGone());
        for (const signal of ['Listening', 'Level', 'Partial', 'Final', 'Done', 'Error']) {
            scope.connect(daemon, signal, (_daemon, number, ...values) => {
                const take = number && this._takes.find(each => each.number === number);
                if (take)
                    this[`_on${signal}`](take, ...values);
            });
        }
    }

    destroy() {
        this._takes = [];
    }

    get _open() {
        return this._takes.find(take => !take.stopped);
    }

    _start() {
        if (this._focus.isPassword) {
            tell('Dictation is off in password fields.');
            return;
        }
        const take = new Take(this._focus.place);
        const options = {...this._preferences(), ...this._context()};
        this._takes.push(this._previous = take);
        this._show();
        this._daemon.start(options, (problem, number) => {
            if (problem) {
                tell(problem);
                this._forget(take);
                return;
            }
            take.number = number;
            this._steer(take);
        });
    }

    _preferences() {
        const options = {language: this._settings.get_string('language'), prompt: this._settings.get_string('glossary')};
        return Object.fromEntries(Object.entries(options).filter(([, value]) => value.trim()));
    }

    /** Without `before`, the daemon carries on from its latest finals. */
    _context() {
        const continues = this._previous && !this._previous.withheld && this._focus.isAt(this._previous.place);
        const around = this._focus.surroundings;
        if (!around)
            return continues ? {} : {before: ''};
        // The field does not have the words of a take that is still decoding.
        return continues && this._takes.includes(this._previous) ? {after: around.after} : around;
    }

    _onRelease(milliseconds) {
        const take = this._open;
        if (!take)
            return;
        if (milliseconds < TAP_MS)
            take.handsFree = true;
        else
            take.stopped = true;
        this._steer(take);
    }

    _stop(take) {
        take.stopped = true;
        this._steer(take);
    }

    _cancel() {
        for (const take of [...this._takes]) {
            take.cancelled = true;
            this._stop(take);
            this._forget(take);
        }
        this._previous = null;
    }

    /** Tells the daemon what the keys have decided, which may be before it has numbered the take. */
    _steer(take) {
        this._show();
        if (!take.number)
            return;
        if (take.cancelled)
            this._daemon.cancel(take.number);
        else if (take.stopped)
            this._daemon.stop(take.number);
        else if (take.handsFree)
            this._daemon.makeContinuous(take.number);
    }

    _onListening(take) {
        take.listening = true;
        this._show();
    }

    _onLevel(take, level) {
        this._overlay.setLevel(level);
        if (take.handsFree && !take.stopped && (this._focus.isPassword || !this._focus.isAt(take.place)))
            this._stop(take);
    }

    _onPartial(take, _segment, stable, tentative) {
        take.partial = stable + tentative;
        this._typist.preview(take);
        this._show();
    }

    async _onFinal(take, _segment, text) {
        take.partial = '';
        const typed = this._typist.type(take, text);
        this._show();
        const problem = await typed;
        if (problem) {
            tell(`${problem}. Copy the text from Quoth’s menu.`, 'Quoth did not type that');
            if (take.handsFree && this._takes.includes(take))
                this._stop(take);
        }
    }

    _onDone(take, text) {
        if (!take.listening && !take.failed && !text)
            tell('The microphone had not opened yet; please say that again.');
        this._forget(take);
    }

    _onError(take, _code, message) {
        take.failed = true;
        tell(message);
    }

    _onDaemonGone() {
        for (const take of this._takes.filter(each => each.number)) {
            // No final will come and nothing else has these words, so the partial has to do.
            this._typist.type(take, take.partial);
            this._forget(take);
            tell('The daemon stopped during the dictation, so its last words may be missing.');
        }
    }

    _forget(take) {
        this._takes = this._takes.filter(each => each !== take);
        take.partial = '';
        this._typist.preview(take);
        this._show();
    }

    _show() {
        const take = this._takes.at(-1);
        this._keys.catchEscape(Boolean(take));
        if (take)
            this._overlay.present(this._status(take), this._typist.canPreview(take) ? '' : take.partial, !take.stopped);
        else
            this._overlay.dismiss();
    }

    _status(take) {
        if (take.stopped)
            return this._daemon.state === 'loading' ? 'Loading the model…' : 'Writing…';
        if (!take.listening)
            return 'Starting…';
        return take.handsFree ? 'Listening, hands-free' : 'Listening';
    }
}
