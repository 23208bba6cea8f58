// The text box. It holds only final text; words in progress are drawn in place by a mirror that lies under it.

import {findEdit, moveRange} from './edits.js';
import {liveWords, span} from './words.js';

const CONTEXT_CHARACTERS = 2000;

export class Editor {
    onChange = () => {};
    #box;
    #mirror;
    #known = '';
    #writing = false;
    // Where each unfinished take writes, oldest first: {start, end, partial, outdated}.
    // It is outdated once the user has typed, since the daemon's idea of the text around it is then wrong.
    #spots = [];

    constructor(box, mirror) {
        this.#box = box;
        this.#mirror = mirror;
        box.addEventListener('input', () => {
            if (this.#writing) return;
            for (const spot of this.#spots) spot.outdated = true;
            this.#edited(findEdit(this.#known, box.value, box.selectionEnd));
        });
        for (const type of ['focus', 'blur', 'selectionchange']) box.addEventListener(type, () => this.#draw());
        this.#edited({start: 0, end: 0, length: 0});
    }

    get text() {
        return this.#box.value;
    }

    get #selection() {
        return {start: this.#box.selectionStart, end: this.#box.selectionEnd};
    }

    /** Reserves the cursor's place for a take, and gives the options that describe it. */
    claim() {
        const {start, end} = this.#selection;
        // Behind a take that is still decoding, only the daemon knows what will stand to the left.
        const last = this.#spots.at(-1);
        const follows = last && this.hasCursor(last) && (!last.outdated || last.partial);
        const before = follows ? undefined : this.text.slice(Math.max(0, start - CONTEXT_CHARACTERS), start);
        const spot = {start, end, partial: null, outdated: false};
        this.#spots.push(spot);
        return {spot, context: {before, after: this.text.slice(end, end + CONTEXT_CHARACTERS)}};
    }

    hasCursor({start, end}) {
        return start === this.#selection.start && end === this.#selection.end;
    }

    preview(spot, partial) {
        spot.partial = partial;
        this.#draw();
        this.#reveal(spot);
    }

    write(spot, text) {
        spot.partial = null;
        if (text) this.#replace(spot, text);
        this.#draw();
        this.#reveal(spot);
    }

    /** Ends a take. Words that were shown and never got their final are kept as they stood. */
    release(spot) {
        if (spot.partial) this.write(spot, spot.partial.stable + spot.partial.tentative);
        this.#spots = this.#spots.filter(other => other !== spot);
    }

    revealCursor() {
        this.#mirror.querySelector('.cursor').scrollIntoView({block: 'nearest'});
    }

    clear() {
        if (this.text) this.#replace({start: 0, end: this.text.length}, '');
    }

    #replace({start, end}, text) {
        const box = this.#box, focused = document.activeElement;
        const edit = {start, end, length: text.length};
        const selection = moveRange(this.#selection, edit);
        this.#writing = true;
        // Only execCommand keeps the undo history, and it needs the focus, which a field in use must not lose.
        const undoable = !focused.matches('input, select');
        box.inputMode = focused === box ? '' : 'none'; // no on-screen keyboard
        if (undoable) box.focus({preventScroll: true});
        box.setSelectionRange(start, end);
        if (!undoable || !document.execCommand(text ? 'insertText' : 'delete', false, text)) box.setRangeText(text);
        box.setSelectionRange(selection.start, selection.end);
        if (focused !== box) {
            box.blur();
            focused.focus({preventScroll: true});
        }
        box.inputMode = '';
        this.#writing = false;
        this.#edited(edit);
    }

    #edited(edit) {
        for (const spot of this.#spots) Object.assign(spot, moveRange(spot, edit));
        this.#known = this.text;
        this.#draw();
        this.onChange();
    }

    #draw() {
        if (this.#writing) return;
        const spot = this.#spots.find(({partial}) => partial);
        let {start, end} = spot ?? this.#selection;
        // Words drawn before a cursor that is in use would push the text away from under it.
        if (spot && document.activeElement === this.#box && this.#selection.end > end) start = end = this.text.length;
        const middle = spot ? liveWords(spot.partial) : [span('selected', this.text.slice(start, end))];
        this.#mirror.replaceChildren(this.text.slice(0, start), ...middle, span('cursor', ''), `${this.text.slice(end)}\n`);
        this.#mirror.classList.toggle('live', Boolean(spot));
    }

    #reveal(spot) {
        if (this.hasCursor(spot)) this.revealCursor();
    }
}
