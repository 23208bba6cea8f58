import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Daemon} from './daemon.js';
import {Dictation} from './dictation.js';
import {Indicator} from './indicator.js';
import {Scope} from './scope.js';

// With no session-modes in metadata.json, the Shell disables this while the screen is locked.
export default class Quoth extends Extension {
    enable() {
        this._scope = new Scope();
        const settings = this.getSettings();
        const daemon = new Daemon(this._scope);
        const indicator = this._scope.own(new Indicator(daemon, settings, () => this.openPreferences()));
        Main.panel.addToStatusArea('quoth', indicator);
        this._scope.own(new Dictation(this._scope, daemon, settings));
    }

    disable() {
        this._scope.destroy();
        this._scope = null;
    }
}
