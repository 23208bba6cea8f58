// From press to text: runs the takes between the microphone, the daemon and the editor.

// People let go during their last word, and some sound is always still on its way from the device.
const MIN_RUN_ON_MS = 80;
const MAX_RUN_ON_MS = 300;
const SILENCE_LIMIT_MS = 90_000;
const MUTED_AFTER_MS = 1000;

export class Dictation {
    onChange = () => {};
    onProblem = () => {};
    onDone = () => {};
    #microphone;
    #editor;
    #settings;
    #connection = null;
    // From a press until its audio ends. In hands-free mode it moves from take to take with the cursor.
    #recording = null;
    #takes = new Set();

    constructor(microphone, editor, settings) {
        this.#microphone = microphone;
        this.#editor = editor;
        this.#settings = settings;
        microphone.onBlock = block => this.#hear(block);
        microphone.onLost = () => this.#fail(this.#recording, 'The microphone was disconnected. Plug it in or choose another.');
    }

    /** idle, opening, listening or finishing */
    get state() {
        if (this.mode) return this.#recording.began ? 'listening' : 'opening';
        return this.#takes.size ? 'finishing' : 'idle';
    }

    /** hold or continuous while the user is dictating, and otherwise null */
    get mode() {
        return this.#recording && !this.#recording.released ? this.#recording.mode : null;
    }

    /** Sends what was said before there was a connection. */
    attach(connection) {
        this.#connection = connection;
        connection.closed.then(() => this.#connection === connection && (this.#connection = null));
        for (const take of this.#takes) if (!take.remote) this.#begin(take);
    }

    /** There will be no connection for now. */
    giveUp() {
        for (const take of this.#takes) if (!take.remote) this.#onEvent(take, {type: 'done', text: ''});
    }

    start(mode) {
        this.#end('stop');
        const recording = this.#recording = {mode, spokeAt: performance.now()};
        recording.take = this.#newTake(mode);
        this.#microphone.open(this.#settings.device).catch(error => this.#fail(recording, error.message, true));
        this.onChange();
    }

    goHandsFree() {
        if (!this.mode) return;
        this.#recording.mode = 'continuous';
        this.#recording.take.tell(remote => remote.setMode('continuous'));
        this.onChange();
    }

    stop() {
        if (!this.mode) return;
        const recording = this.#recording;
        recording.released = performance.now();
        setTimeout(() => this.#recording === recording && this.#finish(), MAX_RUN_ON_MS);
        this.onChange();
    }

    cancel() {
        this.#end('cancel');
    }

    #hear(block) {
        const recording = this.#recording, now = performance.now();
        if (!recording) return;
        recording.take.tell(remote => remote.send(block));
        recording.sounded ||= block.some(Boolean);
        if (!recording.began) {
            recording.began = now;
            this.onChange();
        }
        if (recording.released) {
            if (now - recording.released > MIN_RUN_ON_MS && this.#microphone.inPause) this.#finish();
        } else if (recording.mode === 'continuous') {
            if (now - recording.spokeAt > SILENCE_LIMIT_MS) this.#fail(recording, 'Stopped after 90 seconds without speech.');
            else if (this.#microphone.inPause) this.#followUser(recording);
        }
    }

    /** A take's place and options are fixed, so a moved cursor or a changed setting needs a new one. */
    #followUser(recording) {
        const {spot, settings, tell} = recording.take;
        const unchanged = JSON.stringify(settings) === JSON.stringify(this.#settings.options);
        if (spot.partial || (unchanged && !spot.outdated && this.#editor.hasCursor(spot))) return;
        spot.outdated = true;
        tell(remote => remote.stop());
        recording.take = this.#newTake(recording.mode);
    }

    #finish() {
        const {began, sounded, released} = this.#recording;
        if (!began) this.onProblem('The microphone was not open yet. Try again, and speak once it says “Listening”.');
        else if (!sounded && released - began > MUTED_AFTER_MS) this.onProblem('The microphone is muted or sends only silence.');
        this.#end('stop');
    }

    #fail(recording, message, evenIfOver = false) {
        const current = recording && recording === this.#recording;
        if (current) this.#end('stop');
        if (current || evenIfOver) this.onProblem(message);
    }

    #end(how) {
        if (!this.#recording) return;
        this.#recording.take.tell(remote => remote[how]());
        this.#recording = null;
        this.#microphone.release();
        this.onChange();
    }

    #newTake(mode) {
        const {spot, context} = this.#editor.claim(), settings = this.#settings.options;
        const take = {
            spot,
            settings,
            options: {mode, sample_rate: this.#microphone.sampleRate, ...settings, ...context},
            remote: null,
            waiting: [],
            tell: order => take.remote ? order(take.remote) : take.waiting.push(order),
        };
        this.#takes.add(take);
        if (this.#connection) this.#begin(take);
        return take;
    }

    #begin(take) {
        take.remote = this.#connection.start(take.options, event => this.#onEvent(take, event));
        take.waiting.splice(0).forEach(take.tell);
    }

    #onEvent(take, event) {
        if (this.#recording && (event.stable || event.tentative || event.text)) this.#recording.spokeAt = performance.now();
        if (event.type === 'partial') this.#editor.preview(take.spot, event);
        if (event.type === 'final') this.#editor.write(take.spot, event.text);
        if (event.type === 'error')
            this.onProblem(event.code === 'disconnected' ? 'Dictation was cut off. Check its last words.' : event.message);
        if (event.type !== 'done') return;
        this.#editor.release(take.spot);
        this.#takes.delete(take);
        if (this.#recording?.take === take) this.#end('stop');
        this.onDone(event.text);
        this.onChange();
    }
}
