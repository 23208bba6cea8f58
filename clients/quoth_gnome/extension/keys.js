// The shortcut's press and release, and Escape. No modal grab: that would take the focus from the field.

import Clutter from 'gi://Clutter';
import GLib from 'gi://GLib';
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';

import {EventEmitter} from 'resource:///org/gnome/shell/misc/signals.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

export const POLL_MS = 15;
const MODIFIERS = [
    [/<shift>/i, Clutter.ModifierType.SHIFT_MASK],
    [/<(control|ctrl|ctl|primary)>/i, Clutter.ModifierType.CONTROL_MASK],
    [/<(alt|mod1)>/i, Clutter.ModifierType.MOD1_MASK],
    [/<(super|mod4)>/i, Clutter.ModifierType.MOD4_MASK],
];

export function heldModifiers() {
    return MODIFIERS.reduce((mask, [, bit]) => mask | bit, 0) & global.get_pointer()[2];
}

function grab(accelerator, flags) {
    const action = global.display.grab_accelerator(accelerator, flags);
    if (action)
        allow(action, Shell.ActionMode.NORMAL | Shell.ActionMode.OVERVIEW);
    return action;
}

function ungrab(action) {
    if (action) {
        allow(action, Shell.ActionMode.NONE);
        global.display.ungrab_accelerator(action);
    }
}

function allow(action, modes) {
    Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), modes);
}

/** Emits 'pressed', 'released' with the milliseconds held, 'escape', and 'unavailable' with the shortcut. */
export class Keys extends EventEmitter {
    constructor(scope) {
        super();
        this._scope = scope;
        this._escapes = [];
        this._press = null;
        // Shell 45 and 46 report no release, so there only a shortcut with a modifier can be held.
        this._reportsRelease = 'TRIGGER_RELEASE' in Meta.KeyBindingFlags;

        scope.connect(global.display, 'accelerator-activated', (_display, action, _device, time) => {
            if (action === this._action)
                this._onPress(time);
            else if (this._escapes.includes(action))
                this.emit('escape');
        });
        if (this._reportsRelease) {
            scope.connect(global.display, 'accelerator-deactivated', (_display, action, _device, time) => {
                if (action === this._action && this._press)
                    this._onRelease((time - this._press.eventTime) >>> 0);
            });
        }
        // Super+Escape and Alt+Escape are GNOME's own and cannot be grabbed, but they can be seen.
        // Filtering them out would hand the Escape to the window.
        scope.connect(global.window_manager, 'filter-keybinding', (_manager, binding) => {
            const isEscape = Clutter.get_current_event()?.get_key_symbol() === Clutter.KEY_Escape;
            if (isEscape && binding.is_builtin() && this._escapes.length)
                this.emit('escape');
            return false;
        });
    }

    bind(shortcut) {
        ungrab(this._action);
        const modifiers = MODIFIERS.filter(([name]) => name.test(shortcut));
        this._mask = modifiers.reduce((mask, [, bit]) => mask | bit, 0);
        this._prefix = shortcut.slice(0, shortcut.lastIndexOf('>') + 1);
        const {TRIGGER_RELEASE, IGNORE_AUTOREPEAT} = Meta.KeyBindingFlags;
        this._action = shortcut && grab(shortcut, TRIGGER_RELEASE ?? IGNORE_AUTOREPEAT);
        if (shortcut && !this._action)
            this.emit('unavailable', shortcut);
    }

    /** Escape counts alone, and with the shortcut's modifiers still down. */
    catchEscape(wanted) {
        if (!wanted) {
            this._escapes.splice(0).forEach(ungrab);
        } else if (!this._escapes.length) {
            const accelerators = new Set(['Escape', `${this._prefix}Escape`]);
            this._escapes = [...accelerators].map(each => grab(each, Meta.KeyBindingFlags.IGNORE_AUTOREPEAT));
        }
    }

    destroy() {
        ungrab(this._action);
        this.catchEscape(false);
    }

    async _onPress(eventTime) {
        // Not left to IGNORE_AUTOREPEAT, with which some versions report no release.
        if (Clutter.get_current_event()?.get_flags() & Clutter.EventFlags.FLAG_REPEATED)
            return;
        const press = this._press = {eventTime, seenAt: GLib.get_monotonic_time()};
        this.emit('pressed');
        if (!this._mask && this._reportsRelease)
            return;
        // No release is reported if a modifier is let go before the key.
        do
            await this._scope.sleep(POLL_MS);
        while (this._press === press && heldModifiers() & this._mask);
        if (this._press === press)
            this._onRelease((GLib.get_monotonic_time() - press.seenAt) / 1000);
    }

    _onRelease(milliseconds) {
        this._press = null;
        this.emit('released', milliseconds);
    }
}
