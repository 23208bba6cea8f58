// Puts the page together, and shows its state.

import {findToken, prepareForReload} from './access.js';
import {Captions} from './captions.js';
import {Dictation} from './dictation.js';
import {Editor} from './editor.js';
import {bindExport} from './export.js';
import {Link} from './link.js';
import {Microphone} from './microphone.js';
import {Settings} from './settings.js';
import {bindTriggers} from './triggers.js';

const NOTE_MS = 4000;
const METER_MS = 50;
const STATUS = {
    connecting: 'Connecting…',
    loading: 'Loading the model…',
    ready: 'Ready',
    opening: 'Opening the microphone…',
    listening: 'Listening',
    finishing: 'Finishing…',
    unreachable: 'Connection lost. Reconnecting…',
    no_token: 'Token needed',
    wrong_token: 'Wrong token',
    unusable_token: 'Unusable token',
    denied: 'Microphone denied',
    no_microphone: 'No microphone',
};
const NO_TOKEN = {state: 'no_token', problem: 'This page has no token, or its link was already used.'};

const ui = Object.fromEntries(Array.from(document.querySelectorAll('[id]'), element => [element.id, element]));
const editor = new Editor(ui.transcript, ui.mirror);
const settings = new Settings(ui);
const microphone = new Microphone();
const dictation = new Dictation(microphone, editor, settings);
const captions = new Captions(ui.log, complain);
let token = '';
let link = {state: 'connecting'};
let noteTimer = 0;
let meterTimer = 0;

const usable = () => ['connecting', 'loading', 'ready'].includes(link.state);

function say(message, kind = 'note') {
    clearTimeout(noteTimer);
    ui.notice.textContent = message;
    ui.notice.className = kind;
    if (kind === 'note') noteTimer = setTimeout(() => ui.notice.textContent = '', NOTE_MS);
}

function complain(message) {
    say(message, 'problem');
    draw();
    editor.revealCursor(); // the notice may have pushed the last words out of sight
}

// A live region is read out again whenever its text is set.
function setText(element, text) {
    if (element.textContent !== text) element.textContent = text;
}

/** The one state that matters most. */
function currentState() {
    if (dictation.mode) return dictation.state;
    if (usable() && microphone.fault) return microphone.fault;
    return link.state === 'ready' && dictation.state === 'finishing' ? 'finishing' : link.state;
}

function draw() {
    const {mode} = dictation, state = currentState();
    document.body.dataset.state = usable() && !microphone.fault ? state : 'broken';
    document.title = mode ? '● Listening – Quoth' : 'Quoth';
    setText(ui.status, STATUS[state] ?? link.problem);
    setText(ui.model, link.state === 'ready' ? link.model : '');
    setText(ui.action, {hold: 'Let go to finish', continuous: 'Stop'}[mode] ?? 'Hold to talk');
    ui.handsfree.setAttribute('aria-pressed', mode === 'continuous');
    for (const button of [ui.talk, ui.handsfree]) button.setAttribute('aria-disabled', !usable());
    ui.microphone.disabled = Boolean(mode);
    ui.watch.setAttribute('aria-pressed', captions.watching);
    ui.watch.disabled = !usable() && !captions.watching;
    ui.captions.hidden = !captions.watching;
    ui.outage.hidden = link.state !== 'unreachable';
    ui.unlock.hidden = !link.state.endsWith('_token');
    setText(ui.reason, ui.unlock.hidden ? '' : link.problem);
    clearInterval(meterTimer);
    ui.level.value = 0;
    if (mode) meterTimer = setInterval(() => ui.level.value = microphone.level, METER_MS);
}

function onLinkChange() {
    if (!usable()) dictation.giveUp();
    draw();
}

function useToken(found) {
    if (!found && token) return;
    token = found;
    link.close?.();
    const onOpen = connection => {
        dictation.attach(connection);
        prepareForReload(found);
    };
    link = token ? new Link(token, {onOpen, onChange: onLinkChange}) : NO_TOKEN;
    if (captions.watching) captions.watch(token);
    onLinkChange();
}

function start(mode) {
    if (!usable()) return say('Nothing is being recorded: the page is not connected to Quoth.');
    say('');
    ui.heard.textContent = '';
    dictation.start(mode);
}

microphone.onOpen = () => settings.listMicrophones();
dictation.onChange = draw;
dictation.onProblem = complain;
// Read out only at the end, or the screen reader would be dictating too.
dictation.onDone = text => dictation.mode || (ui.heard.textContent = text);
bindTriggers({talkButton: ui.talk, handsFreeButton: ui.handsfree, dictation, start});
bindExport({...ui, editor, say});
ui.watch.addEventListener('click', () => {
    if (captions.watching) captions.stop();
    else captions.watch(token);
    draw();
});
ui.unlock.addEventListener('submit', event => {
    event.preventDefault();
    useToken(ui.token.value.trim());
    ui.token.value = '';
    ui.token.blur();
});
addEventListener('hashchange', () => findToken().then(useToken));
findToken().then(useToken);
