// The client of org.quoth.Dictation1. It emits the daemon's signals by their names, and 'changed' and 'gone'.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {EventEmitter} from 'resource:///org/gnome/shell/misc/signals.js';

const NAME = 'org.quoth.Dictation1';
const PATH = '/org/quoth/Dictation1';
const PROPERTIES = 'org.freedesktop.DBus.Properties';
const DICTATION = [NAME, PATH, NAME];

function explain(error) {
    const isRefusal = Gio.DBusError.get_remote_error(error)?.startsWith(NAME);
    Gio.DBusError.strip_remote_error(error);
    return isRefusal ? error.message : 'The daemon did not start; run “quoth doctor” to see why.';
}

export class Daemon extends EventEmitter {
    constructor(scope) {
        super();
        this._scope = scope;
        this.state = 'absent';
        scope.subscribe(NAME, NAME, (signal, ...values) => this.emit(signal, ...values));
        scope.subscribe(NAME, PROPERTIES, (_signal, _interface, changes) => this._setState(changes.State));
        // Started now, since words spoken while it starts would be lost. After a crash, the next take starts it.
        const watch = Gio.bus_watch_name_on_connection(scope.bus, NAME, Gio.BusNameWatcherFlags.AUTO_START,
            () => this._onAppeared(), () => this._onVanished());
        scope.defer(() => Gio.bus_unwatch_name(watch));
    }

    /** Calls back with (problem, take number), before any of the take's signals. */
    start(options, callback) {
        const typed = Object.entries(options).map(([name, value]) => [name, new GLib.Variant('s', value)]);
        this._scope.send(DICTATION, 'Start', new GLib.Variant('(a{sv})', [Object.fromEntries(typed)]),
            (error, values) => callback(error && explain(error), values?.[0]));
    }

    stop(take) {
        this._scope.send(DICTATION, 'Stop', new GLib.Variant('(u)', [take]));
    }

    cancel(take) {
        this._scope.send(DICTATION, 'Cancel', new GLib.Variant('(u)', [take]));
    }

    makeContinuous(take) {
        this._scope.send(DICTATION, 'SetMode', new GLib.Variant('(us)', [take, 'continuous']));
    }

    async last() {
        const [text] = await this._scope.call(DICTATION, 'Last').catch(() => ['']);
        return text;
    }

    _onAppeared() {
        // For the level and language of other clients' takes.
        this._scope.send(DICTATION, 'Watch', null);
        this._scope.send([NAME, PATH, PROPERTIES], 'Get', new GLib.Variant('(ss)', [NAME, 'State']),
            (_error, values) => this._setState(values?.[0]));
    }

    _onVanished() {
        this._setState('absent');
        this.emit('gone');
    }

    _setState(state) {
        this.state = state ?? this.state;
        this.emit('changed');
    }
}
