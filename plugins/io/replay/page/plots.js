/* global byId, digits, element, quantile, swatch */
/* exported Plot, makePlots, penFor */
'use strict';

const LINE_COLOURS = ['#3577c4', '#e8833a', '#45a05e', '#9a77c9'];

/** @param {HTMLCanvasElement} canvas @returns {CanvasRenderingContext2D} For it, cleared, and in the page's pixels. */
function penFor(canvas) {
    Object.assign(canvas, {width: canvas.clientWidth * devicePixelRatio, height: canvas.clientHeight * devicePixelRatio});
    const pen = canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '10px system-ui, sans-serif';
    return pen;
}

/** Curves against the step, with a cursor that scrubs. */
class Plot {
    /**
     * @param {(string | Element)[]} title
     * @param {number[]} steps
     * @param {Object<string, number[]>} curves By name. A NaN leaves a gap.
     * @param {(step: number) => void} scrubbed
     * @param {number} [share] Of each curve's values that must fit, so that a few spikes do not flatten the rest.
     */
    constructor(title, steps, curves, scrubbed, share = 1) {
        Object.assign(this, {steps, share, lastStep: steps[steps.length - 1], title: element('b', ...title)});
        const canvas = this.canvas = element('canvas');
        canvas.onpointerdown = canvas.onpointermove = event => {
            if (event.type === 'pointerdown') canvas.setPointerCapture(event.pointerId);
            if (event.buttons) scrubbed(event.offsetX / canvas.clientWidth * this.lastStep);
        };
        this.caption = element('figcaption', this.title);
        this.show(curves);
        byId('plots').append(element('figure', this.caption, canvas));
    }

    /** @param {Object<string, number[]>} curves */
    show(curves) {
        this.curves = Object.entries(curves).map(([name, values], k) =>
            ({name, values, colour: LINE_COLOURS[k % LINE_COLOURS.length], label: new Text()}));
        const finite = Object.values(curves).map(values => values.filter(Number.isFinite));
        const most = share => Math.max(...finite.map(values => quantile(values, share)));
        this.low = Math.min(0, ...finite.map(values => quantile(values, 0)));
        this.high = Math.max(0, Math.min(most(1), 1.5 * most(this.share)));
        while (this.title.nextSibling) this.title.nextSibling.remove();
        this.caption.append(...this.curves.map(curve => element('span', swatch(curve.colour), curve.label)));
    }

    /** @param {number} step Where the cursor is. */
    draw(step) {
        const {canvas, steps, low, high} = this, width = canvas.clientWidth, height = canvas.clientHeight;
        const pen = penFor(canvas), x = at => 1 + at / this.lastStep * (width - 2);
        const y = value => height - 5 - (value - low) / (high - low || 1) * (height - 10);
        const sample = steps.findLastIndex(at => at <= step);
        pen.lineWidth = 1.4;
        pen.lineJoin = 'round';
        for (const {name, values, colour, label} of this.curves) {
            pen.beginPath();
            values.forEach((value, k) => pen[Number.isFinite(values[k - 1]) ? 'lineTo' : 'moveTo'](x(steps[k]), y(value)));
            pen.strokeStyle = colour;
            pen.stroke();
            const value = values[sample];
            label.data = `${name} ${Number.isFinite(value) ? digits(value, Number.isInteger(value) ? 7 : 3) : '–'}`;
        }
        pen.fillStyle = '#4d5764';
        pen.fillRect(x(step) - 0.5, 0, 1, height);
        pen.fillText(digits(high, 3), 5, 12);
        pen.fillText(digits(low, 3), 5, height - 8);
    }
}

/** @param {Recording} recording @param {(step: number) => void} scrubbed @returns {Plot[]} */
function makePlots(recording, scrubbed) {
    const [steps, , kinetic, potential, contacts, ...seconds] = recording.series;
    if (steps.length < 2) return [];
    const gravitational = potential.map(value => value - potential[0]);
    // A step's contacts and times are shown at the state from which it starts.
    const next = k => Math.min(k + 1, steps.length - 1);
    const [broad, narrow, response, solve] = seconds.map(sums =>
        sums.map((_, k) => 1e3 * (sums[next(k)] - sums[next(k) - 1]) / (steps[next(k)] - steps[next(k) - 1])));
    return [
        new Plot(['Energy (J)'], steps, {kinetic, gravitational, sum: kinetic.map((value, k) => value + gravitational[k])}, scrubbed),
        new Plot(['Contacts'], steps, {count: contacts.map((_, k) => contacts[next(k)])}, scrubbed),
        new Plot(['Time per step (ms)'], steps, {broad, narrow, response, solve}, scrubbed, 0.95),
    ];
}
