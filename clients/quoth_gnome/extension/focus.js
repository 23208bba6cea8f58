// Where the keyboard focus is, and what is known of the field there.

import Clutter from 'gi://Clutter';
import IBus from 'gi://IBus';
import Shell from 'gi://Shell';

import {getIBusManager} from 'resource:///org/gnome/shell/misc/ibusManager.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

const IBUS_SECRETS = [IBus.InputPurpose.PASSWORD, IBus.InputPurpose.PIN];
// Categories in an app's desktop entry.
const FOR_WRITING = /\b(TextEditor|Office|Email)\b/;
const MAY_HOLD_A_TERMINAL = /\b(TerminalEmulator|Development|IDE|WebBrowser)\b/;

export class Focus {
    constructor(scope) {
        // X11 and some Qt windows bypass the Shell's input method, but may tell IBus of a password field.
        // IBus repeats the last field's purpose after that has lost the focus, so the two are kept apart.
        this._ibus = {focused: false, purpose: null};
        const ibus = getIBusManager();
        scope.connect(ibus, 'set-content-type', (_ibus, purpose) => Object.assign(this._ibus, {purpose}));
        scope.connect(ibus, 'focus-in', () => Object.assign(this._ibus, {focused: true}));
        scope.connect(ibus, 'focus-out', () => Object.assign(this._ibus, {focused: false}));
    }

    /** Wayland windows all share one `input`, so two fields of one window look alike. */
    get place() {
        return {window: global.display.focus_window, input: Main.inputMethod.currentFocus, modals: Main.modalCount};
    }

    isAt({window, input, modals}) {
        const now = this.place;
        return now.window === window && now.modals === modals && (!input || now.input === input);
    }

    get hasInputMethod() {
        return Boolean(Main.inputMethod.currentFocus);
    }

    get takesKeys() {
        return Boolean(global.display.focus_window) && Main.modalCount === 0;
    }

    get isPassword() {
        if (!this.hasInputMethod)
            return this._ibus.focused && IBUS_SECRETS.includes(this._ibus.purpose);
        return Main.inputMethod.content_purpose === Clutter.InputContentPurpose.PASSWORD ||
            Boolean(Main.inputMethod.content_hints & Clutter.InputContentHintFlags.HIDDEN_TEXT);
    }

    /** {before, after}, without the selection that the text will replace; null if the field does not say. */
    get surroundings() {
        if (!this.hasInputMethod || this._isTerminal)
            return null;
        // The Shell's copy is dropped by a click, and may be left from another window.
        Main.inputMethod.request_surrounding();
        const [text, cursor, anchor = cursor] = Main.inputMethod.getSurroundingText();
        if (typeof text !== 'string')
            return null;
        const characters = [...text];
        return {
            before: characters.slice(0, Math.min(cursor, anchor)).join(''),
            after: characters.slice(Math.max(cursor, anchor)).join(''),
        };
    }

    /** Whether a line break is sure not to act as Enter. */
    get takesLineBreaks() {
        if (!this.surroundings || Main.inputMethod.content_purpose !== Clutter.InputContentPurpose.NORMAL)
            return false;
        // A terminal inside a page or an editor claims to be an ordinary field, so the app has to vouch for it.
        const categories = Shell.WindowTracker.get_default().focus_app?.app_info?.get_categories() ?? '';
        return FOR_WRITING.test(categories) && !MAY_HOLD_A_TERMINAL.test(categories);
    }

    get _isTerminal() {
        return Main.inputMethod.content_purpose === Clutter.InputContentPurpose.TERMINAL;
    }
}
