// The panel button. It follows the daemon, so it also shows a microphone that another client opened.

import GObject from 'gi://GObject';
import St from 'gi://St';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';
import * as PanelMenu from 'resource:///org/gnome/shell/ui/panelMenu.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {languageNames} from './languages.js';
import {Meter} from './meter.js';

const STATES = {
    absent: ['Not running', 'microphone-disabled-symbolic'],
    loading: ['Loading the model', 'content-loading-symbolic'],
    idle: ['Ready', 'audio-input-microphone-symbolic'],
    listening: ['Listening', 'audio-input-microphone-symbolic'],
    decoding: ['Writing', 'content-loading-symbolic'],
};

export const Indicator = GObject.registerClass(class QuothIndicator extends PanelMenu.Button {
    constructor(daemon, settings, openPreferences) {
        super(0.5, 'Quoth');
        this._daemon = daemon;
        this._settings = settings;
        this._heard = '';

        this._icon = new St.Icon({style_class: 'system-status-icon'});
        this._meter = new Meter();
        const box = new St.BoxLayout();
        box.add_child(this._icon);
        box.add_child(this._meter);
        this.add_child(box);

        [this._state, this._shortcut, this._language] = [0, 1, 2].map(() => {
            const item = new PopupMenu.PopupMenuItem('', {reactive: false});
            this.menu.addMenuItem(item);
            return item.label;
        });
        this.menu.addMenuItem(new PopupMenu.PopupSeparatorMenuItem());
        this._copy = this.menu.addAction('Copy Last Dictation', () => this._copyLast());
        this.menu.addAction('Preferences', openPreferences);

        settings.connectObject('changed', () => this._update(), this);
        daemon.connectObject(
            'changed', () => this._update(),
            'Level', (_daemon, _take, level) => this._meter.push(level),
            'Final', (_daemon, _take, _segment, text, language) => {
                this._heard = text ? language : this._heard;
                this._update();
            }, this);
        this._update();
    }

    _update() {
        const [description, icon] = STATES[this._daemon.state] ?? STATES.idle;
        this._icon.icon_name = icon;
        this._state.text = this.accessible_name = `Quoth: ${description}`;
        this._copy.sensitive = this._daemon.state !== 'absent';
        this._meter.visible = this._daemon.state === 'listening';
        // The Shell's own style for "you are being recorded".
        if (this._meter.visible)
            this.add_style_class_name('screen-recording-indicator');
        else
            this.remove_style_class_name('screen-recording-indicator');

        const keys = this._settings.get_string('shortcut').replace(/<(\w+)>/g, '$1+').replace(/\w+$/, capitalised);
        this._shortcut.text = keys ? `Hold ${keys} and speak` : 'No shortcut is set';
        const chosen = languageNames(this._settings.get_string('language'));
        const heard = this._heard && `${languageNames(this._heard)}, as last heard`;
        this._language.text = `Language: ${chosen || heard || 'automatic'}`;
    }

    async _copyLast() {
        const text = (await this._daemon.last()).trim();
        if (text)
            St.Clipboard.get_default().set_text(St.ClipboardType.CLIPBOARD, text);
        else
            Main.notify('Quoth', 'Nothing was dictated in the last five minutes.');
    }
});

function capitalised(word) {
    return word[0].toUpperCase() + word.slice(1);
}
