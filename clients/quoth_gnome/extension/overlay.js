// A strip that shows the state of a take, and its partial where the field cannot. Clicks and keys pass it by.

import Clutter from 'gi://Clutter';
import Meta from 'gi://Meta';
import Pango from 'gi://Pango';
import St from 'gi://St';

import {MonitorConstraint} from 'resource:///org/gnome/shell/ui/layout.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Meter} from './meter.js';

export class Overlay {
    constructor() {
        this._meter = new Meter();
        this._label = new St.Label({y_align: Clutter.ActorAlign.CENTER});
        this._label.clutter_text.ellipsize = Pango.EllipsizeMode.START;
        const strip = new St.BoxLayout({style_class: 'quoth-overlay'});
        strip.add_child(this._meter);
        strip.add_child(this._label);
        this._monitor = new MonitorConstraint({primary: true, work_area: true});
        this._actor = new St.Bin({
            name: 'quothOverlay',
            child: strip,
            visible: false,
            x_expand: true,
            y_expand: true,
            x_align: Clutter.ActorAlign.CENTER,
            y_align: Clutter.ActorAlign.END,
        });
        this._actor.add_constraint(this._monitor);
        Main.uiGroup.add_child(this._actor);
    }

    present(status, partial, listening) {
        this._label.text = partial.replace(/\s+/g, ' ').trim() || status;
        this._meter.visible = listening;
        if (this._actor.visible)
            return;
        this._monitor.index = global.display.focus_window?.get_monitor() ?? Main.layoutManager.primaryIndex;
        Main.uiGroup.set_child_above_sibling(this._actor, null);
        this._setVisible(true);
    }

    setLevel(level) {
        this._meter.push(level);
    }

    dismiss() {
        this._label.text = '';
        if (this._actor.visible)
            this._setVisible(false);
    }

    destroy() {
        this.dismiss();
        this._actor.destroy();
    }

    _setVisible(visible) {
        this._actor.visible = visible;
        // A full-screen window hides the panel, and would bypass the compositor and so this too.
        const change = visible ? 'disable_unredirect' : 'enable_unredirect';
        if (global.compositor?.[change])
            global.compositor[change]();
        else
            Meta[`${change}_for_display`](global.display); // before Shell 48
    }
}
