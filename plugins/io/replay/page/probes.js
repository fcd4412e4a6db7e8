/* global THREE, Plot, ProbeKind, RAMP, byId, digits, element, onRamp, penFor, swatch */
/* exported makeProbePlots */
'use strict';

/** @param {{name: string, unit: string}} quantity @returns {string} */
function withUnit({name, unit}) {
    return unit ? `${name} (${unit})` : name;
}

/** @param {string[]} names @returns {HTMLSelectElement} */
function chooser(names) {
    const made = element('select', ...names.map((name, k) => new Option(name, k)));
    made.setAttribute('aria-label', 'Quantity');
    return made;
}

/** A series. It shows one group at a time: the quantities of one unit and of one wall or grain. */
class SeriesPlot extends Plot {
    /** @param {Probe} probe @param {number} lastStep @param {(step: number) => void} scrubbed */
    constructor(probe, lastStep, scrubbed) {
        const groups = new Map();
        probe.quantities.forEach(({name, unit}, q) => {
            const dot = name.lastIndexOf('.'), key = dot < 0 ? unit || 'no unit' : withUnit({name: name.slice(0, dot), unit});
            groups.set(key, {...groups.get(key), [name.slice(dot + 1)]: probe.readings.map(reading => reading.values[q])});
        });
        const choice = chooser([...groups.keys()]), curves = [...groups.values()];
        if (probe.omitted > 0) choice.add(Object.assign(new Option(`${probe.omitted} more are left out`), {disabled: true}));
        super([element('span', probe.name), choice], probe.readings.map(reading => reading.step), curves[0], scrubbed);
        this.lastStep = lastStep;
        choice.onchange = () => this.show(curves[choice.value]);
    }
}

/** What histograms and fields share: one quantity of the reading that holds at a step, on a scale for the whole run. */
class GridPlot {
    /** @param {Probe} probe */
    constructor(probe) {
        this.probe = probe;
        this.choice = chooser(probe.quantities.map(withUnit));
        this.ranges = probe.quantities.map(() => ({low: 0, high: 0}));
        for (const {values} of probe.readings) {
            values.forEach((value, k) => {
                const range = this.ranges[k % this.ranges.length];
                if (value < range.low) range.low = value;
                if (value > range.high) range.high = value;
            });
        }
        this.canvas = element('canvas');
        this.key = element('small');
        byId('maps').append(element('figure', element('b', element('span', probe.name), this.choice), this.canvas, this.key));
    }

    /** @param {number} step */
    draw(step) {
        const reading = this.probe.readings.findLast(one => one.step <= step), q = Number(this.choice.value);
        const pen = penFor(this.canvas);
        /** The values on show, cell by cell. */
        this.shown = reading ? reading.values.filter((_, k) => k % this.ranges.length === q) : [];
        this.key.replaceChildren(...reading ? this.paint(pen, this.ranges[q], reading) : ['No reading yet']);
    }
}

/** @param {...string} texts @returns {HTMLElement} Them, spread along a line. */
function scaleRow(...texts) {
    return element('div', ...texts.map(text => element('span', text)));
}

/** Bars. */
class HistogramPlot extends GridPlot {
    /** @param {CanvasRenderingContext2D} pen @param {{high: number}} range @param {Reading} reading @returns {HTMLElement[]} */
    paint(pen, {high}, reading) {
        const {clientWidth: width, clientHeight: height} = this.canvas, bar = width / this.shown.length;
        pen.fillStyle = '#3577c4';
        this.shown.forEach((value, k) => pen.fillRect(k * bar, height, bar > 3 ? bar - 1 : bar, -value / high * (height - 16)));
        pen.fillStyle = '#4d5764';
        pen.fillText(digits(high, Number.isInteger(high) ? 7 : 3), 5, 12);
        return [scaleRow(digits(reading.low, 3), withUnit(this.probe.binned), digits(reading.high, 3))];
    }
}

/** A heat map, in proportion unless that would make it a sliver. */
class FieldPlot extends GridPlot {
    /** @param {Probe} probe */
    constructor(probe) {
        super(probe);
        const [across, up] = probe.axes.map(axis => axis.high - axis.low);
        this.canvas.style.height = 'auto';
        this.canvas.style.aspectRatio = Math.max(0.8, Math.min(across / up, 4));
        this.ramp = RAMP.map(stop => new THREE.Color(stop));
    }

    /** @param {CanvasRenderingContext2D} pen @param {{low: number, high: number}} range @returns {HTMLElement[]} */
    paint(pen, {low, high}) {
        const {probe, ramp, canvas} = this, [across, up] = probe.axes, colour = new THREE.Color();
        const x = column => Math.round(column / across.cells * canvas.clientWidth);
        const y = row => Math.round((1 - row / up.cells) * canvas.clientHeight);
        this.shown.forEach((value, k) => {
            if (Number.isNaN(value)) return;
            const column = k % across.cells, row = Math.floor(k / across.cells);
            pen.fillStyle = onRamp(ramp, (value - low) / (high - low || 1), colour).getStyle();
            pen.fillRect(x(column), y(row), x(column + 1) - x(column), y(row + 1) - y(row));
        });
        const span = axis => `${axis.name} ${digits(axis.low, 3)} to ${digits(axis.high, 3)} m`;
        return [swatch(`linear-gradient(to right, ${RAMP})`), scaleRow(digits(low, 3), digits(high, 3)),
            `${span(across)} across, ${span(up)} up${probe.averaged ? '; means of cells' : ''}`];
    }
}

/** @param {Recording} recording @param {(step: number) => void} scrubbed @returns {(Plot | GridPlot)[]} */
function makeProbePlots({probes, frames}, scrubbed) {
    return probes.filter(probe => probe.quantities.length > 0).map(probe => {
        if (probe.kind === ProbeKind.SERIES) return new SeriesPlot(probe, frames[frames.length - 1].step, scrubbed);
        return probe.kind === ProbeKind.HISTOGRAM ? new HistogramPlot(probe) : new FieldPlot(probe);
    });
}
