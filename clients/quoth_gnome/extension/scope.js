// All that lasts from enable() to disable(): objects, signal handlers, timers and a bus connection.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

export class Scope {
    constructor() {
        this.cancellable = new Gio.Cancellable();
        this._timers = new Set();
        this._cleanups = [];
        // Not the Shell's own connection: closing this one is what makes the daemon let go of
        // the microphone and stop sending us text, whatever calls are under way.
        this.bus = Gio.DBusConnection.new_for_address_sync(
            Gio.dbus_address_get_for_bus_sync(Gio.BusType.SESSION, null),
            Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION,
            null, null);
    }

    defer(cleanup) {
        this._cleanups.unshift(cleanup);
    }

    own(object) {
        this.defer(() => object.destroy());
        return object;
    }

    connect(object, signal, handler) {
        const id = object.connect(signal, handler);
        this.defer(() => object.disconnect(id));
    }

    subscribe(sender, interfaceName, handler) {
        const id = this.bus.signal_subscribe(sender, interfaceName, null, null, null, Gio.DBusSignalFlags.NONE,
            (_bus, _sender, _path, _interface, signal, body) => handler(signal, ...body.recursiveUnpack()));
        this.defer(() => this.bus.signal_unsubscribe(id));
    }

    /** Calls back with (error, values, file descriptors), in order with signals, which a promise would not be. */
    send([name, path, interfaceName], method, body, callback = () => {}) {
        this.bus.call_with_unix_fd_list(name, path, interfaceName, method, body, null,
            Gio.DBusCallFlags.NONE, -1, null, this.cancellable, (bus, result) => {
                if (this.cancellable.is_cancelled())
                    return;
                let reply, descriptors;
                try {
                    [reply, descriptors] = bus.call_with_unix_fd_list_finish(result);
                } catch (error) {
                    callback(error);
                    return;
                }
                callback(null, reply.recursiveUnpack(), descriptors);
            });
    }

    /** Like sleep(), this never settles once the scope is destroyed, so whatever awaits it goes no further. */
    call(object, method, body = null) {
        return new Promise((resolve, reject) => this.send(object, method, body,
            (error, values, descriptors) => error ? reject(error) : resolve([...values, descriptors])));
    }

    /** Wakes only after pending input events, and the Wayland messages that they cause, are out. */
    sleep(milliseconds) {
        return new Promise(resolve => {
            if (this.cancellable.is_cancelled())
                return;
            const id = GLib.timeout_add(GLib.PRIORITY_HIGH_IDLE, milliseconds, () => {
                this._timers.delete(id);
                resolve();
                return GLib.SOURCE_REMOVE;
            });
            this._timers.add(id);
        });
    }

    destroy() {
        this.cancellable.cancel();
        this._timers.forEach(id => GLib.source_remove(id));
        this._cleanups.forEach(cleanup => cleanup());
        this.bus.close(null, null);
    }
}
