/* global ARGV, imports, print */
// A GTK window with one field, for the GNOME rig: gjs gnome_field.js APP VERSION KIND TEXT CURSOR.
// It prints a line of JSON at each change, stamped with the monotonic clock.

const [app, version, kind, text, cursor] = ARGV;
imports.gi.versions.Gtk = version;
const {GLib, Gtk} = imports.gi;
const isGtk3 = version === '3.0';
GLib.set_prgname(app);
Gtk.init(...isGtk3 ? [null] : []);

const state = {text, preedit: '', focused: false};
function report(changes) {
    print(JSON.stringify({...Object.assign(state, changes), at: GLib.get_monotonic_time() / 1e6}));
}

const margins = {left_margin: 16, right_margin: 16, top_margin: 16};
const field = {
    text: () => new Gtk.TextView({wrap_mode: Gtk.WrapMode.WORD_CHAR, ...margins}),
    password: () => new Gtk.Entry({visibility: false, input_purpose: Gtk.InputPurpose.PASSWORD}),
    button: () => new Gtk.Button({label: 'Not a field'}),
}[kind]();
const window = new Gtk.Window({title: 'Notes', default_width: 620, default_height: 300, child: field});
window.connect('notify::is-active', () => report({focused: window.is_active}));
field.buffer?.connect('notify::text', buffer => report({text: buffer.text}));
if (kind === 'text') {
    field.buffer.text = text;
    field.buffer.place_cursor(field.buffer.get_iter_at_offset(Number(cursor)));
    field.buffer.connect('changed', buffer => report({text: buffer.text}));
    field.connect('preedit-changed', (_field, preedit) => report({preedit}));
}
if (isGtk3)
    window.show_all();
window.present();
new GLib.MainLoop(null, false).run();
