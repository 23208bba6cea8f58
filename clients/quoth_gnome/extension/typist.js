// Puts text where a take began, in order: through the input method, or else by pasting.

import Clutter from 'gi://Clutter';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {POLL_MS, heldModifiers} from './keys.js';
import {Paster} from './paster.js';

// A Wayland message holds about 4000 bytes, and a character up to four.
const PIECES = /.{1,700}/gsu;
const TAIL = /.{0,700}$/su;

function withoutControls(text, keepLineBreaks = false) {
    return text.replace(/[\p{Cc}\u2028\u2029]+/gu, run => (keepLineBreaks && run.replace(/[^\n]/g, '')) || ' ');
}

export class Typist {
    constructor(scope, focus) {
        this._scope = scope;
        this._focus = focus;
        this._paster = scope.own(new Paster(scope));
        this._queue = Promise.resolve();
        this._showsPreedit = false;
    }

    canPreview(take) {
        return this._focus.hasInputMethod && !this._obstacle(take);
    }

    /** Shows the take's partial in its field, or removes it. */
    preview(take) {
        this._inTurn(() => this._setPreedit(this.canPreview(take) ? take.partial : ''));
    }

    /** Resolves to why the text was not typed, or to null. Once some is missing, the rest of its take is held too. */
    type(take, text) {
        return this._inTurn(async () => {
            this._setPreedit('');
            if (!text || take.withheld)
                return null;
            const problem = await (this._focus.hasInputMethod ? this._commit(take, text) : this._paste(take, text));
            take.withheld = Boolean(problem);
            return problem;
        });
    }

    destroy() {
        this._setPreedit('');
    }

    _inTurn(step) {
        this._queue = this._queue.then(step).catch(error => {
            // An error's message could quote the text.
            console.warn(`Quoth: ${error.name} at ${error.stack}`);
            return 'Typing failed';
        });
        return this._queue;
    }

    _obstacle(take) {
        if (this._focus.isPassword)
            return 'A password field has the focus';
        if (!this._focus.isAt(take.place))
            return 'The focus moved';
        return this._focus.hasInputMethod || this._focus.takesKeys ? null : 'No window has the focus';
    }

    _setPreedit(text) {
        const [shown] = withoutControls(text).match(TAIL);
        const end = [...shown].length;
        if ((shown || this._showsPreedit) && this._focus.hasInputMethod)
            Main.inputMethod.set_preedit_text(shown || null, end, end, Clutter.PreeditResetMode.CLEAR);
        this._showsPreedit = Boolean(shown);
    }

    async _commit(take, text) {
        const keepLineBreaks = text.includes('\n') && this._focus.takesLineBreaks;
        for (const piece of withoutControls(text, keepLineBreaks).match(PIECES)) {
            const obstacle = this._obstacle(take);
            if (obstacle)
                return obstacle;
            Main.inputMethod.commit(piece);
            // Of several commits in one turn of the main loop, only the last arrives.
            await this._scope.sleep(1);
        }
        return null;
    }

    async _paste(take, text) {
        // A modifier that is still down would turn the paste key into some other shortcut.
        const ready = async () => {
            while (heldModifiers())
                await this._scope.sleep(POLL_MS);
            return this._obstacle(take);
        };
        return await ready() ?? this._paster.paste(withoutControls(text), ready);
    }
}
