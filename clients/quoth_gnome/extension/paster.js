// Typing for windows with no input method. A virtual keyboard would drop whatever the layout
// lacks, so the text is pasted, and the user's selections are put back.

import Clutter from 'gi://Clutter';
import GLib from 'gi://GLib';
import Meta from 'gi://Meta';

import {Offer, TEXT, readSelection, setSelection} from './selections.js';

const {SELECTION_CLIPBOARD: CLIPBOARD, SELECTION_PRIMARY: PRIMARY} = Meta.SelectionType;
// Linux key codes, the same in every layout. Unlike Ctrl+V, Shift+Insert also pastes in terminals.
const SHIFT = 42, INSERT = 110;
// Clipboard histories leave out what carries this.
const SENSITIVE = 'x-kde-passwordManagerHint';
// For Xwayland to learn of the new owner, and for programs that read every new clipboard to be done.
const SETTLE_MS = 50;
// Some windows ask twice.
const LINGER_MS = 200;
// A window that pasted later than this would get the user's own clipboard.
const PATIENCE_MS = 4000;

export class Paster {
    constructor(scope) {
        this._scope = scope;
        this._offer = new Offer(scope);
        this._borrowed = new Map();
        this._selection = global.display.get_selection();
        // What the user copies in the meantime is newer than what was saved.
        scope.connect(this._selection, 'owner-changed', (_selection, type, source) => {
            if (source?.get_mimetypes().includes(SENSITIVE) && this._lending)
                this._source = source;
            else if (source && source !== this._source)
                this._borrowed.delete(type);
        });
    }

    /** Resolves to a problem or null, as does `ready`, which is asked just before the key is sent. */
    async paste(text, ready) {
        const saved = await Promise.all([CLIPBOARD, PRIMARY].map(type => readSelection(this._scope, type)));
        if (!saved[0])
            return 'The clipboard could not be saved';
        try {
            await this._lend(text, ...saved);
            await this._scope.sleep(SETTLE_MS);
            const problem = await ready();
            if (problem || this._borrowed.size < 2)
                return problem ?? 'The clipboard was in use';
            return await this._pressPaste() ? null : 'The window did not take it';
        } finally {
            const formats = this._borrowed.get(CLIPBOARD);
            this._giveBack();
            await this._offer.replace(formats?.size > 1 ? formats : null);
        }
    }

    destroy() {
        this._giveBack();
        this._keyboard = null;
    }

    async _lend(text, clipboard, primary) {
        const bytes = string => new GLib.Bytes(new TextEncoder().encode(string));
        this._lending = true;
        this._borrowed.set(CLIPBOARD, clipboard);
        try {
            await this._offer.replace(new Map([[TEXT, bytes(text)], [SENSITIVE, bytes('secret')]]));
        } finally {
            this._lending = false;
        }
        // Terminals paste the primary selection, and other windows the clipboard.
        this._borrowed.set(PRIMARY, primary ?? new Map());
        this._selection.set_owner(PRIMARY, this._source);
    }

    async _pressPaste() {
        const backend = global.stage.context?.get_backend() ?? Clutter.get_default_backend();
        this._keyboard ??= backend.get_default_seat().create_virtual_device(Clutter.InputDeviceType.KEYBOARD_DEVICE);
        const fetched = this._offer.nextRequest(TEXT);
        const {PRESSED, RELEASED} = Clutter.KeyState;
        for (const [key, state] of [[SHIFT, PRESSED], [INSERT, PRESSED], [INSERT, RELEASED], [SHIFT, RELEASED]])
            this._keyboard.notify_key(GLib.get_monotonic_time(), key, state);
        const pasted = await Promise.race([fetched.then(() => true), this._scope.sleep(PATIENCE_MS)]);
        await this._scope.sleep(LINGER_MS);
        return pasted;
    }

    _giveBack() {
        for (const [type, formats] of [...this._borrowed])
            setSelection(type, formats);
        this._borrowed.clear();
        this._source = null;
    }
}
