import Adw from 'gi://Adw';
import Gdk from 'gi://Gdk';
import Gio from 'gi://Gio';
import Gtk from 'gi://Gtk';

import {ExtensionPreferences} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

import {languageNames} from './languages.js';

/** A key that types, edits or moves the cursor would stop doing so everywhere, unless it has a modifier. */
function isUsable(key, modifiers) {
    const name = Gdk.keyval_name(key) ?? '';
    const isSpare = /^(F\d+|Pause|Menu|Insert|Tools|Launch\w|Audio\w+)$/.test(name.replace(/^XF86/, ''));
    const hasModifier = (modifiers & ~Gdk.ModifierType.SHIFT_MASK) !== 0;
    return Gtk.accelerator_valid(key, modifiers) && (isSpare || hasModifier);
}

function askForShortcut(parent, settings) {
    const page = new Adw.StatusPage({
        title: 'Press the New Shortcut',
        description: 'A function key, or a key with Super, Ctrl or Alt. Escape keeps the old one.',
    });
    const dialog = new Adw.Window({modal: true, transient_for: parent, content: page, default_width: 440, default_height: 220});
    const keys = new Gtk.EventControllerKey();
    keys.connect('key-pressed', (_keys, typed, _code, state) => {
        const [key, modifiers] = [Gdk.keyval_to_lower(typed), state & Gtk.accelerator_get_default_mod_mask()];
        if (key === Gdk.KEY_Escape) {
            dialog.close();
        } else if (isUsable(key, modifiers)) {
            settings.set_string('shortcut', Gtk.accelerator_name(key, modifiers));
            dialog.close();
        }
        return Gdk.EVENT_STOP;
    });
    dialog.add_controller(keys);
    dialog.present();
}

function shortcutGroup(window, settings) {
    const label = new Gtk.ShortcutLabel({disabled_text: 'None', valign: Gtk.Align.CENTER});
    settings.bind('shortcut', label, 'accelerator', Gio.SettingsBindFlags.GET);
    const row = new Adw.ActionRow({
        title: 'Shortcut',
        subtitle: 'Hold it and speak, or tap it for hands-free. Escape cancels.',
        activatable: true,
    });
    row.add_suffix(label);
    row.connect('activated', () => askForShortcut(window, settings));
    const group = new Adw.PreferencesGroup();
    group.add(row);
    return group;
}

function entryGroup(settings, key, heading, entryTitle) {
    const row = new Adw.EntryRow({title: entryTitle});
    settings.bind(key, row, 'text', Gio.SettingsBindFlags.DEFAULT);
    const group = new Adw.PreferencesGroup(heading);
    group.add(row);
    return [group, row];
}

export default class QuothPreferences extends ExtensionPreferences {
    fillPreferencesWindow(window) {
        const settings = this.getSettings();
        const [language, codes] = entryGroup(settings, 'language', {
            title: 'Language',
            description: 'One, or several to choose among. If empty, Quoth’s config.toml decides, or else your speech.',
        }, 'Codes, such as “en” or “en, de”');
        const names = new Gtk.Label({css_classes: ['dim-label'], label: languageNames(codes.text)});
        codes.connect('changed', () => names.set_label(languageNames(codes.text)));
        codes.add_suffix(names);
        const [glossary] = entryGroup(settings, 'glossary', {
            title: 'Glossary',
            description: 'Names and terms to spell your way. If empty, the glossary in Quoth’s config.toml is used.',
        }, 'Terms, with commas between them');

        const page = new Adw.PreferencesPage();
        [shortcutGroup(window, settings), language, glossary].forEach(group => page.add(group));
        window.add(page);
    }
}
