// The language, microphone and glossary fields. The glossary is the user's text, so it is not stored.

import LANGUAGES from './languages.js';
import {listMicrophones} from './microphone.js';
import {recall, remember} from './storage.js';

export class Settings {
    #fields;

    constructor(fields) {
        this.#fields = fields;
        const names = new Intl.DisplayNames('en', {type: 'language'});
        const languages = LANGUAGES.map(code => new Option(names.of(code), code));
        fields.language.append(...languages.sort((a, b) => a.text.localeCompare(b.text)));
        for (const field of [fields.language, fields.microphone])
            field.addEventListener('change', () => remember('localStorage', field.id, field.value));
        restore(fields.language);
        navigator.mediaDevices?.addEventListener('devicechange', () => this.listMicrophones());
        this.listMicrophones();
    }

    get device() {
        return this.#fields.microphone.value;
    }

    /** A field that is left empty leaves the daemon's own setting in force. */
    get options() {
        return {language: this.#fields.language.value || undefined, prompt: this.#fields.glossary.value.trim() || undefined};
    }

    /** Browsers name the devices only once the page may use one. */
    async listMicrophones() {
        const field = this.#fields.microphone;
        const named = (await listMicrophones()).filter(({label, deviceId}) => label && deviceId !== 'default');
        const chosen = field.value;
        field.replaceChildren(field.options[0], ...named.map(({label, deviceId}) => new Option(label, deviceId)));
        restore(field, chosen);
    }
}

function restore(field, chosen) {
    field.value = chosen || recall('localStorage', field.id);
    if (field.selectedIndex < 0) field.selectedIndex = 0;
}
