/* global THREE, Packet */
/* exported Recording, Kind, Channel, ProbeKind */
'use strict';

const Kind = {SOLIDS: 0, RODS: 1, TRIANGLES: 2, LINES: 3, DOTS: 4};
const Channel = {POSITION: 0, TURN: 3, SPEED: 6, LOAD: 7, GROUP: 8, ABSENT: 9, COUNT: 10};
const ProbeKind = {SERIES: 0, HISTOGRAM: 1, FIELD: 2};
const Prediction = {AS_FIRST: 0, FROM_FIRST: 1, FROM_LAST: 2, FROM_TREND: 3};
const RUN = 256, KEY_EVERY = 32, LEAST_MAGNITUDE = 2 ** -24, NORMAL_STEP = 2 ** -12;

/**
 * @typedef {{name: string, path: string, children: Node[], parts: Part[]}} Node
 * @typedef {{path: string, name: string, shape: string, step: number, visible: boolean, colour: number}} Part
 *     A collision model, or the outline of a body that has none.
 * @typedef {{count: number, first: number, rigid: boolean, moves: boolean, carried: boolean}} State
 * @typedef {{points: Float32Array, normals: Float32Array, triangles: number[]}} Surface
 * @typedef {{kind: number, state: State, part: Part, colour: number, arity: number, surface: number, points: number[],
 *     elements: number[], scales: Float32Array}} Figure Its points count among those of all states.
 * @typedef {{a: Part, i: number, b: Part, j: number, at: number[], normal: number[], gap: number, force: number[]}} Contact
 * @typedef {{depths: number, levels: {part: Part, boxes: number[][]}[][]}} Hierarchies A box is low and high by axis.
 * @typedef {{step: number, low: number, high: number, values: number[]}} Reading Its quantities, cell after cell.
 * @typedef {{name: string, kind: number, binned: Object, omitted: number, quantities: {name: string, unit: string}[],
 *     axes: {name: string, cells: number, low: number, high: number}[], averaged: boolean, readings: Reading[]}} Probe
 */

/** The run, and one frame of it at a time. */
class Recording {
    /** @returns {Promise<Recording>} */
    static async load() {
        const [scene] = await Packet.all('scene'), frames = await Packet.all('frame');
        if (frames.length === 0) throw new Error('the run stopped before its first frame');
        return new Recording(scene, frames, (await Packet.all('series'))[0]);
    }

    /** @param {Packet} scene @param {Packet[]} frames @param {Packet} [series] */
    constructor(scene, frames, series) {
        this.flat = scene.count() > 0;
        this.gravity = scene.list(() => scene.real(), 3);
        this.perOctave = scene.real();
        this.readGraph(scene);
        this.readStates(scene);
        this.readFigures(scene);
        this.stillHierarchies = this.readHierarchies(scene);
        this.frames = frames.map(packet => ({packet, step: packet.count(), time: packet.real(), start: packet.at}));
        this.complete = series !== undefined && series.count() > 0;
        const samples = series ? series.count() : 0;
        /** Step, time, two energies, contacts, and the seconds so far in each of four stages. */
        this.series = Array.from({length: 9}, () => series ? series.list(() => series.real(), samples) : []);
        this.probes = series ? series.list(() => this.readProbe(series)) : [];

        [this.first, this.values, this.last] = [0, 1, 2].map(() => new Float64Array(Channel.COUNT * this.poseCount));
        this.positions = new Float64Array(3 * this.poseOf.length);
        this.index = -1;
        this.seek(0);
        this.first.set(this.values);
    }

    /** @param {Packet} packet */
    readGraph(packet) {
        /** @type {Node[]} */
        this.nodes = [];
        packet.list(index => {
            const name = packet.text(), parent = this.nodes[packet.count()];
            this.nodes.push({name, path: parent ? `${parent.path}/${name}` : '', children: [], parts: []});
            if (parent) parent.children.push(this.nodes[index]);
        });
    }

    /** @param {Packet} packet @returns {{name: string, node: Node, path: string}} */
    readComponent(packet) {
        const name = packet.text(), node = this.nodes[packet.count()];
        return {name, node, path: `${node.path}/${name}`};
    }

    /** @param {Packet} packet */
    readStates(packet) {
        this.poseCount = 0;
        const tracks = packet.list(() => {
            const first = this.poseCount;
            this.poseCount += packet.count();
            return {first, rigid: packet.count() > 0, step: packet.real(), turnStep: packet.real()};
        });
        this.poseOf = [];
        this.states = packet.list(() => {
            const state = {...this.readComponent(packet), first: this.poseOf.length, count: packet.count(),
                track: tracks[packet.count()], moves: packet.count() > 0, carried: packet.count() > 0, local: []};
            state.rigid = state.track.rigid && !state.carried;
            for (let i = 0; i < state.count; i++) {
                this.poseOf.push(state.track.first + (state.carried ? packet.count() : i));
                if (state.carried) state.local.push(packet.real(), packet.real(), packet.real());
            }
            return state;
        });
    }

    /** @param {Packet} packet */
    readFigures(packet) {
        this.models = packet.list(() => ({...this.readComponent(packet), shape: packet.text(), step: packet.real()}));
        this.surfaces = packet.list(() => ({points: packet.points(), normals: packet.points(), triangles: packet.indices()}));
        /** @type {Figure[]} */
        this.figures = packet.list(() => {
            const kind = packet.count(), state = this.states[packet.count()];
            const part = this.models[packet.count() - 1] || {name: state.name, node: state.node, path: state.path, shape: 'outline'};
            if (part.visible === undefined) part.node.parts.push(part);
            part.visible = part.usual = packet.count() === 0;
            // A moving plane is a lid or a wall, and would hide what it presses.
            if (part.shape === 'Plane' && state.moves) part.visible = false;
            part.colour = packet.count();
            return {kind, state, part, colour: part.colour, arity: packet.count(), surface: packet.count(),
                points: packet.indices().map(i => state.first + i), elements: packet.indices(), scales: packet.points()};
        });
    }

    /** @param {Packet} packet @returns {Hierarchies} */
    readHierarchies(packet) {
        const readLevel = () => {
            const part = this.models[packet.count()], low = [0, 0, 0];
            const readBox = () => [0, 1, 2].map(axis => {
                low[axis] += packet.signed();
                return [low[axis] * part.step, (low[axis] + packet.signed()) * part.step];
            });
            return {part, boxes: packet.list(readBox)};
        };
        return {depths: packet.count(), levels: packet.list(() => packet.list(readLevel))};
    }

    /** @param {Packet} packet @returns {Contact} */
    readContact(packet) {
        const a = this.models[packet.count()], i = packet.count(), b = this.models[packet.count()], j = packet.count();
        const steps = step => packet.list(() => packet.signed() * step, 3);
        return {a, i, b, j, at: steps(Math.min(a.step, b.step)), normal: steps(NORMAL_STEP), gap: packet.rough(),
            force: packet.list(() => packet.rough(), 3)};
    }

    /** @param {Packet} packet @returns {Probe} */
    readProbe(packet) {
        const quantity = () => ({name: packet.text(), unit: packet.text()});
        const axis = () => ({name: 'xyz'[packet.count()], cells: packet.count(), low: packet.real(), high: packet.real()});
        const probe = {name: packet.text().slice(1), kind: packet.count(), binned: quantity(), omitted: packet.count(),
            quantities: packet.list(quantity), axes: packet.list(axis, 2), averaged: packet.count() > 0};
        const count = probe.axes[0].cells * probe.axes[1].cells * probe.quantities.length;
        const value = () => probe.kind === ProbeKind.FIELD ? packet.rough() : packet.real();
        probe.readings = packet.list(() =>
            ({step: packet.real(), low: packet.real(), high: packet.real(), values: packet.list(value, count)}));
        return probe;
    }

    /** Moves the channels on by one frame. */
    advance() {
        const {packet, start} = this.frames[++this.index], {values: last, last: next} = this;
        const first = this.index > 0 ? this.first : new Float64Array(next.length);
        packet.at = start;
        for (let begin = 0; begin < next.length; begin += RUN) {
            const how = packet.count(), end = Math.min(begin + RUN, next.length);
            const base = how === Prediction.FROM_LAST ? last : first;
            for (let k = begin; k < end; k++) {
                const guess = how === Prediction.FROM_TREND ? 2 * last[k] - next[k] : base[k];
                next[k] = how === Prediction.AS_FIRST ? guess : guess + packet.signed();
            }
        }
        [this.values, this.last] = [next, last];
    }

    /** @param {number} index Of the frame to show. */
    seek(index) {
        if (index === this.index) return;
        const key = index - index % KEY_EVERY;
        if (index < this.index || key > this.index) this.index = key - 1;
        while (this.index < index) this.advance();
        const {packet} = this.frames[index];
        this.contactCount = packet.count();
        /** @type {Contact[]} The strongest first. */
        this.contacts = packet.list(() => this.readContact(packet));
        this.hierarchies = this.readHierarchies(packet);
        this.place();
    }

    /** Works out where every point is. */
    place() {
        const arm = new THREE.Vector3(), turn = new THREE.Quaternion();
        for (const state of this.states) {
            for (let i = 0, point = state.first; i < state.count; i++, point++) {
                arm.set(0, 0, 0);
                if (state.carried) arm.fromArray(state.local, 3 * i).applyQuaternion(this.turn(state, point, turn));
                for (let axis = 0; axis < 3; axis++)
                    this.positions[3 * point + axis] = this.value(axis, point) * state.track.step + arm.getComponent(axis);
            }
        }
    }

    /** @param {number} channel @param {number} point @returns {number} */
    value(channel, point) {
        return this.values[channel * this.poseCount + this.poseOf[point]];
    }

    /** @param {Figure} figure @param {number} item @returns {boolean} Whether it is out of the scene in this frame. */
    lacks({points, arity}, item) {
        for (let k = item * arity; k < (item + 1) * arity; k++)
            if (this.value(Channel.ABSENT, points[k])) return true;
        return false;
    }

    /** @param {number} channel Of speed or load. @param {number} point @returns {number} */
    magnitude(channel, point) {
        const code = this.value(channel, point);
        return code > 0 ? LEAST_MAGNITUDE * 2 ** (code / this.perOctave) : 0;
    }

    /** @param {State} state @param {number} point @param {THREE.Quaternion} into @returns {THREE.Quaternion} */
    turn(state, point, into) {
        const step = state.track.turnStep, x = step * this.value(Channel.TURN, point);
        const y = step * this.value(Channel.TURN + 1, point), z = step * this.value(Channel.TURN + 2, point);
        const scale = 2 / (1 + x * x + y * y + z * z);
        return into.set(scale * x, scale * y, scale * z, scale - 1);
    }

    /** @param {() => void} visit Called in each of some frames that span the run. */
    survey(visit) {
        const shown = this.index;
        for (let k = 0; k <= 12; k++) {
            this.seek(Math.round(k / 12 * (this.frames.length - 1)));
            visit();
        }
        this.seek(shown);
    }
}
