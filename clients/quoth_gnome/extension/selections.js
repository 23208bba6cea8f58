// Reading and writing the clipboard and the primary selection. Their formats are a Map of MIME type to bytes.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Meta from 'gi://Meta';

// Shell 45 has no GioUnix, and later ones warn of the old name.
const UnixOutputStream = await import('gi://GioUnix').then(unix => unix.default.OutputStream, () => Gio.UnixOutputStream);

export const TEXT = 'text/plain;charset=utf-8';
const READ_MS = 1500;
const REMOTE = 'org.gnome.Mutter.RemoteDesktop';
const SESSION = `${REMOTE}.Session`;
// The others are X11's, such as UTF8_STRING, which Mutter derives, or DELETE, which is an order.
const CONTENT_TYPE = /\/|^x-/;

/** Resolves to the formats that the owner hands over in time, or to null if it hands over none. */
export async function readSelection(scope, type) {
    const selection = global.display.get_selection();
    const names = selection.get_mimetypes(type).filter(name => CONTENT_TYPE.test(name));
    const formats = new Map();
    const cancellable = new Gio.Cancellable();
    const read = name => new Promise(resolve => {
        const stream = Gio.MemoryOutputStream.new_resizable();
        selection.transfer_async(type, name, -1, stream, cancellable, (_selection, result) => {
            if (!result.had_error())
                formats.set(name, stream.steal_as_bytes());
            resolve();
        });
    });
    // One at a time, which is all that some owners manage, and text first.
    const reading = names.sort((a, b) => (b === TEXT) - (a === TEXT))
        .reduce((earlier, name) => earlier.then(() => read(name)), Promise.resolve());
    await Promise.race([reading, scope.sleep(READ_MS)]);
    cancellable.cancel();
    await scope.sleep(0); // goes no further if disabled meanwhile
    return names.length && !formats.size ? null : formats;
}

/** Takes effect at once, but holds only the first of the formats. */
export function setSelection(type, formats) {
    const selection = global.display.get_selection();
    // Merely unsetting the owner would make Mutter bring back its copy of the last text.
    const [[name, bytes] = ['application/x-empty', new GLib.Bytes([0])]] = formats;
    const source = Meta.SelectionSourceMemory.new(name, bytes);
    selection.set_owner(type, source);
    if (!formats.size)
        selection.unset_owner(type, source);
}

/**
 * Owns the clipboard with several formats, and sees them being fetched. GJS cannot implement a
 * Meta.SelectionSource, so this uses the clipboard of a remote desktop session that is never started.
 */
export class Offer {
    constructor(scope) {
        this._scope = scope;
        scope.subscribe(REMOTE, SESSION, (signal, name, serial) => {
            if (signal === 'SelectionTransfer')
                this._serve(name, serial).catch(() => {}); // the reader has gone
        });
    }

    /** With null, only forgets the formats. */
    async replace(formats) {
        this._formats = formats;
        if (!formats)
            return;
        this._session ??= await this._open();
        const options = {'mime-types': new GLib.Variant('as', [...formats.keys()])};
        await this._scope.call(this._session, 'SetSelection', new GLib.Variant('(a{sv})', [options]));
    }

    nextRequest(name) {
        return new Promise(resolve => {
            this._awaited = {name, resolve};
        });
    }

    async _open() {
        const [path] = await this._scope.call([REMOTE, '/org/gnome/Mutter/RemoteDesktop', REMOTE], 'CreateSession');
        const session = [REMOTE, path, SESSION];
        await this._scope.call(session, 'EnableClipboard', new GLib.Variant('(a{sv})', [{}]));
        return session;
    }

    async _serve(name, serial) {
        // A request that comes too late gets nothing, since one with no answer would hang its window.
        const source = Gio.MemoryInputStream.new_from_bytes(this._formats?.get(name) ?? new GLib.Bytes([]));
        if (name === this._awaited?.name)
            this._awaited.resolve();
        const [, descriptors] = await this._scope.call(this._session, 'SelectionWrite', new GLib.Variant('(u)', [serial]));
        const pipe = new UnixOutputStream({fd: descriptors.steal_fds()[0], close_fd: true});
        pipe.splice_async(source, Gio.OutputStreamSpliceFlags.CLOSE_TARGET, GLib.PRIORITY_DEFAULT, null, null);
    }
}
