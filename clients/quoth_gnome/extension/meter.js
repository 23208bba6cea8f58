import Clutter from 'gi://Clutter';
import GObject from 'gi://GObject';
import St from 'gi://St';

const BARS = 5;
const SILENT_SCALE = 0.15;

/** The microphone's last few levels, as bars. */
export const Meter = GObject.registerClass(class QuothMeter extends St.BoxLayout {
    constructor() {
        super({style_class: 'quoth-meter', y_align: Clutter.ActorAlign.CENTER});
        for (let count = 0; count < BARS; count++) {
            const bar = new St.Widget({style_class: 'quoth-meter-bar', scale_y: SILENT_SCALE});
            bar.set_pivot_point(0.5, 0.5);
            this.add_child(bar);
        }
        this.connect('hide', () => this.get_children().forEach(bar => bar.set({scale_y: SILENT_SCALE})));
    }

    push(level) {
        this.get_children().forEach(bar => {
            bar.scale_y = bar.get_next_sibling()?.scale_y ?? Math.max(level, SILENT_SCALE);
        });
    }
});
