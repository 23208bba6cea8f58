// The browser's microphone, as blocks of 16-bit samples at the audio graph's own rate.

// It stays open between takes that follow each other, since a device can take a word's time to wake.
const LINGER_MS = 10_000;
const PRESENCE_MS = 250;
const LEVEL_RANGE_DB = 60;
// In blocks of 20 ms: how far back the room's noise is looked for, and how long a pause is.
const FLOOR_BLOCKS = 150;
const PAUSE_BLOCKS = 10;
const SPEECH_OVER_FLOOR = 10 / LEVEL_RANGE_DB;

const PROBLEMS = {
    NotAllowedError: 'Microphone access was denied. Allow it for this page, beside the address bar, and try again.',
    NotFoundError: 'No microphone was found. Plug one in and try again.',
    OverconstrainedError: 'The chosen microphone is not plugged in. Choose another.',
};

export class Microphone {
    onBlock = () => {};
    onLost = () => {};
    onOpen = () => {};
    /** Why it last failed to open: denied, no_microphone, or '' if it did not. */
    fault = '';
    // No rate is asked for: Firefox cannot connect a microphone to a graph at another one. The daemon resamples.
    #context = new AudioContext();
    // Loaded now, so that the first press waits for nothing but the device.
    #worklet = this.#context.audioWorklet?.addModule(new URL('capture-worklet.js', import.meta.url));
    #opening = null;
    #device = '';
    #source = null;
    #node = null;
    #levels = [];
    #linger = 0;

    get sampleRate() {
        return this.#context.sampleRate;
    }

    /** From 0 (-60 dB) to 1. */
    get level() {
        return Math.max(0, ...this.#levels.slice(-3));
    }

    get inPause() {
        return Math.max(...this.#levels.slice(-PAUSE_BLOCKS)) < Math.min(...this.#levels) + SPEECH_OVER_FLOOR;
    }

    /** Rejects with an error whose message is for the user. */
    async open(device) {
        clearTimeout(this.#linger);
        if (this.#source && device !== this.#device) this.#close();
        if (this.#source) return;
        this.#device = device;
        this.#opening ??= this.#open(device).finally(() => this.#opening = null);
        await this.#opening;
    }

    release() {
        clearTimeout(this.#linger);
        // The user may still be reading the browser's question.
        this.#linger = setTimeout(() => this.#opening ? this.release() : this.#rest(), LINGER_MS);
    }

    async #open(device) {
        this.#context.resume();
        this.fault = '';
        try {
            await this.#worklet;
            // Processing that suits a call distorts speech for the model.
            const audio = {echoCancellation: false, noiseSuppression: false, autoGainControl: false};
            if (device) audio.deviceId = {exact: device};
            const stream = await navigator.mediaDevices.getUserMedia({audio});
            this.#source = this.#context.createMediaStreamSource(stream);
        } catch (error) {
            this.fault = error.name === 'NotAllowedError' ? 'denied' : 'no_microphone';
            throw new Error(PROBLEMS[error.name] ?? `The microphone would not open (${error.name}). Try another.`);
        }
        this.#context.resume(); // a touch counts as a gesture only when it ends, but an open microphone does too
        this.#node ??= this.#captureNode();
        this.#source.connect(this.#node);
        this.#noticeLoss(this.#source);
        this.onOpen();
    }

    /** When the device goes, PipeWire feeds Chromium's track from the speakers. Only the list of devices shows it. */
    async #noticeLoss(source) {
        const [track] = source.mediaStream.getTracks(), {deviceId} = track.getSettings();
        const isListed = async () => (await listMicrophones()).some(device => device.deviceId === deviceId);
        const wasListed = await isListed();
        while (track.readyState === 'live' && (!wasListed || await isListed()))
            await new Promise(resolve => setTimeout(resolve, PRESENCE_MS));
        if (this.#source !== source) return;
        this.#close();
        this.onLost();
    }

    #captureNode() {
        const mono = {channelCount: 1, channelCountMode: 'explicit', numberOfOutputs: 0};
        const node = new AudioWorkletNode(this.#context, 'capture', mono);
        node.port.onmessage = ({data: block}) => {
            if (!this.#source) return;
            this.#levels = [...this.#levels.slice(1 - FLOOR_BLOCKS), levelOf(block)];
            this.onBlock(block);
        };
        return node;
    }

    #close() {
        this.#source?.mediaStream.getTracks().forEach(track => track.stop());
        this.#source?.disconnect();
        this.#source = null;
        this.#levels = [];
    }

    /** The only place to suspend: after quick turns of suspend and resume, Chromium's graph can stand still. */
    #rest() {
        this.#close();
        this.#context.suspend();
    }
}

export async function listMicrophones() {
    const devices = await navigator.mediaDevices?.enumerateDevices() ?? [];
    return devices.filter(({kind}) => kind === 'audioinput');
}

function levelOf(block) {
    const power = block.reduce((sum, sample) => sum + sample * sample, 0) / block.length / 32768 ** 2;
    return Math.max(0, 1 + 10 * Math.log10(power) / LEVEL_RANGE_DB);
}
