/* global byId, digits, element, quantile, swatch */
/* exported makePlots */
'use strict';

const LINE_COLOURS = ['#3577c4', '#e8833a', '#45a05e', '#9a77c9'];

/** Curves against the step, with a cursor that scrubs. */
class Plot {
    /**
     * @param {string} title
     * @param {number[]} steps
     * @param {Object<string, number[]>} curves By name.
     * @param {(step: number) => void} scrubbed
     * @param {number} [share] Of each curve's values that must fit, so that a few spikes do not flatten the rest.
     */
    constructor(title, steps, curves, scrubbed, share = 1) {
        this.steps = steps;
        this.curves = Object.entries(curves).map(([name, values], k) => ({name, values, colour: LINE_COLOURS[k], label: new Text()}));
        const all = Object.values(curves).flat().filter(Number.isFinite);
        this.low = Math.min(0, ...all);
        const usual = Math.max(...Object.values(curves).map(values => quantile(values.filter(Number.isFinite), share)));
        this.high = Math.max(0, Math.min(Math.max(...all), 1.5 * usual));
        this.lastStep = steps[steps.length - 1];
        const canvas = this.canvas = element('canvas');
        canvas.onpointerdown = canvas.onpointermove = event => {
            if (event.type === 'pointerdown') canvas.setPointerCapture(event.pointerId);
            if (event.buttons) scrubbed(event.offsetX / canvas.clientWidth * this.lastStep);
        };
        const keys = this.curves.map(curve => element('span', swatch(curve.colour), curve.label));
        byId('plots').append(element('figure', element('figcaption', element('b', title), ...keys), canvas));
    }

    /** @param {number} step Where the cursor is. */
    draw(step) {
        const {canvas, steps, low, high} = this, width = canvas.clientWidth, height = canvas.clientHeight;
        Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
        const pen = canvas.getContext('2d'), x = at => 1 + at / this.lastStep * (width - 2);
        const y = value => height - 5 - (value - low) / (high - low || 1) * (height - 10);
        const sample = steps.filter(at => at <= step).length - 1;
        pen.scale(devicePixelRatio, devicePixelRatio);
        pen.lineWidth = 1.4;
        pen.lineJoin = 'round';
        for (const {name, values, colour, label} of this.curves) {
            pen.beginPath();
            values.forEach((value, k) => pen.lineTo(x(steps[k]), y(value)));
            pen.strokeStyle = colour;
            pen.stroke();
            label.data = `${name} ${digits(values[Math.max(sample, 0)], Number.isInteger(values[sample]) ? 7 : 3)}`;
        }
        pen.fillStyle = '#4d5764';
        pen.fillRect(x(step) - 0.5, 0, 1, height);
        pen.font = '10px system-ui, sans-serif';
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
        new Plot('Energy (J)', steps, {kinetic, gravitational, sum: kinetic.map((value, k) => value + gravitational[k])}, scrubbed),
        new Plot('Contacts', steps, {count: contacts.map((_, k) => contacts[next(k)])}, scrubbed),
        new Plot('Time per step (ms)', steps, {broad, narrow, response, solve}, scrubbed, 0.95),
    ];
}
