// The button and the keys. Holding one dictates until it is let go; a tap goes hands-free, and the next press stops.

const TAP_MS = 300;

export function bindTriggers({talkButton, handsFreeButton, dictation, start}) {
    let held = null; // {by, since}, where since is null for a press that stopped a take
    let tabbed = false;

    function press(by, {timeStamp}) {
        if (held) return;
        held = {by, since: dictation.mode ? null : timeStamp};
        if (dictation.mode) dictation.stop();
        else start('hold');
    }

    function release(by, {timeStamp}, mayBeTap = true) {
        if (!held || held.by !== by) return;
        const {since} = held;
        held = null;
        if (since === null) return;
        if (mayBeTap && timeStamp - since < TAP_MS) dictation.goHandsFree();
        else dictation.stop();
    }

    function toggleHandsFree() {
        if (dictation.mode) dictation.stop();
        else start('continuous');
    }

    function isTalkKey({code, key, ctrlKey, altKey, metaKey, shiftKey, isComposing, target}) {
        if (altKey || metaKey || shiftKey || isComposing) return false;
        if (key === 'F8') return !ctrlKey;
        if (code !== 'Space') return false;
        // Whoever reached a control with Tab expects Space to work it.
        const taken = target.matches('textarea, input') || (tabbed && target.matches('button, select'));
        return ctrlKey || target === talkButton || !taken;
    }

    addEventListener('keydown', event => {
        if (event.key === 'Tab') tabbed = true;
        if (event.key === 'Escape' && !event.isComposing) {
            if (dictation.mode) dictation.cancel();
            else document.activeElement.blur();
        }
        // A held key goes on repeating when Ctrl is let go first, and must not type.
        if (held?.by !== event.code && !isTalkKey(event)) return;
        event.preventDefault();
        if (!event.repeat) press(event.code, event);
    });
    addEventListener('keyup', event => {
        if (held?.by === event.code) event.preventDefault();
        release(event.code, event);
    });
    // The release would go to another window.
    addEventListener('blur', event => release(held?.by, event, false));
    addEventListener('pointerdown', () => tabbed = false);

    talkButton.addEventListener('pointerdown', event => {
        if (event.button !== 0) return;
        talkButton.setPointerCapture(event.pointerId);
        press('pointer', event);
    });
    talkButton.addEventListener('pointerup', event => release('pointer', event));
    talkButton.addEventListener('pointercancel', event => release('pointer', event, false));
    talkButton.addEventListener('contextmenu', event => event.preventDefault());
    // Enter and screen readers click without a pointer, and cannot hold.
    talkButton.addEventListener('click', event => event.detail === 0 && toggleHandsFree());
    handsFreeButton.addEventListener('click', toggleHandsFree);
    // The cursor stays in the text.
    for (const button of [talkButton, handsFreeButton]) button.addEventListener('mousedown', event => event.preventDefault());
}
