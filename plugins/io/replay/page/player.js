/* global Recording, Stage, byId, digits, makePlots, makeProbePlots, nodeRows, positionOf, showLegend, showSelection */
'use strict';

/** With more contacts than this in the last frame, their marks would hide the bodies. */
const MOST_MARKED = 300;

/** Ties the controls to the recording and the picture. It draws only when something has changed. */
class Player {
    /** @param {Recording} recording */
    constructor(recording) {
        this.recording = recording;
        this.last = recording.frames.length - 1;
        this.stage = new Stage(byId('view'), recording);
        const scrubbed = step => {
            const after = recording.frames.findIndex(frame => frame.step >= step);
            this.go(after < 0 ? this.last : after);
        };
        this.plots = [...makePlots(recording, scrubbed), ...makeProbePlots(recording, scrubbed)];
        /** In frames; it passes through fractions while playing. */
        this.position = 0;
        this.playing = this.requested = false;

        const file = decodeURIComponent(location.pathname.split('/').pop().replace(/%(?![0-9a-f]{2})/gi, '%25'));
        document.title = byId('title').textContent = file.replace(/\.html?$/, '') || 'Abut replay';
        byId('summary').textContent = `Abut replay: ${this.last + 1} frames, ${digits(recording.frames[this.last].time)} s`;
        byId('tree').append(...nodeRows(recording.nodes[0], () => this.redraw()));
        byId('scrub').max = this.last;
        const depths = Math.max(recording.hierarchies.depths, recording.stillHierarchies.depths);
        for (let depth = 0; depth < depths; depth++) byId('depth').add(new Option(`depth ${depth}`, depth));
        recording.seek(this.last);
        if (recording.contactCount > MOST_MARKED) byId('contacts').checked = byId('forces').checked = false;
        this.listen();
        this.draw();
    }

    /** Connects the controls, the pointer and the keys. */
    listen() {
        const {stage} = this, redraw = () => this.redraw();
        const step = by => () => this.go(Math.floor(this.position) + by), click = id => () => byId(id).click();
        const cycle = id => () => byId(id).selectedIndex = (byId(id).selectedIndex + 1) % byId(id).length;
        byId('back').onclick = step(-1);
        byId('forward').onclick = step(1);
        byId('scrub').oninput = event => this.go(Number(event.target.value));
        byId('play').onclick = () => {
            this.playing = !this.playing;
            this.then = performance.now();
            if (this.playing && this.position >= this.last) this.position = 0;
            redraw();
        };
        addEventListener('change', redraw);
        addEventListener('resize', redraw);
        stage.orbit.listen(stage.canvas, redraw, (x, y) => {
            stage.selection = stage.pick(x, y);
            this.draw();
        });
        const keys = {
            ' ': click('play'), 'arrowleft': step(-1), 'arrowright': step(1), 'home': step(-Infinity), 'end': step(Infinity),
            'c': click('contacts'), 'n': click('normals'), 'f': click('forces'), 'w': click('wire'),
            'k': cycle('colour'), 'b': cycle('depth'), 'r': () => stage.orbit.reset(), 'escape': () => stage.selection = null,
            'z': () => stage.selection && stage.orbit.target.fromArray(positionOf(this.recording, stage.selection)),
        };
        addEventListener('keydown', event => {
            const action = keys[event.key.toLowerCase()];
            const operatesControl = event.key === ' ' && event.target.matches(':focus-visible:not([type=range])');
            if (!action || operatesControl || event.ctrlKey || event.metaKey || event.altKey) return;
            event.preventDefault();
            action();
            redraw();
        });
    }

    /** @param {number} frame To stop at. */
    go(frame) {
        this.position = Math.max(0, Math.min(frame, this.last));
        this.playing = false;
        this.redraw();
    }

    /** Asks for a picture. */
    redraw() {
        if (this.requested) return;
        this.requested = true;
        requestAnimationFrame(() => {
            const now = performance.now();
            if (this.playing) this.position = Math.min(this.position + (now - this.then) / 1000 * byId('rate').value, this.last);
            this.playing = this.playing && this.position < this.last;
            this.then = now;
            this.requested = false;
            this.draw();
            if (this.playing) this.redraw();
        });
    }

    /** Brings the whole page up to date. */
    draw() {
        const {recording, stage} = this, index = Math.floor(this.position), {step, time} = recording.frames[index];
        recording.seek(index);
        const chosen = stage.selection && stage.selection.contact;
        if (chosen && !recording.contacts.includes(chosen)) {
            const contact = recording.contacts.find(other => ['a', 'i', 'b', 'j'].every(key => other[key] === chosen[key]));
            stage.selection = contact ? {contact} : null;
        }
        if (stage.selection && stage.selection.figure && recording.lacks(stage.selection.figure, stage.selection.item))
            stage.selection = null;
        const show = {depth: Number(byId('depth').value)};
        for (const id of ['contacts', 'normals', 'forces', 'wire']) show[id] = byId(id).checked;
        stage.colours.mode = byId('colour').value;
        stage.draw(show);
        showLegend(stage.colours);
        showSelection(recording, stage.selection);
        this.plots.forEach(plot => plot.draw(step));
        byId('scrub').value = index;
        byId('play').textContent = this.playing ? 'Pause' : 'Play';
        byId('clock').textContent = `step ${step}, t = ${digits(time, 6)} s`;
        byId('notice').textContent = this.omissions(show.depth).join('\n');
    }

    /** @param {number} depth Of the boxes asked for. @returns {string[]} What the picture lacks. */
    omissions(depth) {
        const {complete, contacts, contactCount, hierarchies, stillHierarchies} = this.recording, notes = [];
        if (!complete) notes.push('The run did not finish. These are its frames until it stopped.');
        if (contacts.length < contactCount)
            notes.push(`Contacts are thinned: the strongest ${contacts.length} of ${contactCount} are shown.`);
        if ([hierarchies, stillHierarchies].some(({levels, depths}) => depth >= levels.length && depth < depths))
            notes.push(`Boxes at depth ${depth} are over the budget and left out. Record fewer frames to see them.`);
        return notes;
    }
}

/** The player, for the console and for tests. @type {Promise<Player>} */
window.replay = new Promise(resolve => addEventListener('DOMContentLoaded', resolve))
    .then(async () => new Player(await Recording.load()));
window.replay.catch(error => {
    byId('notice').textContent = `This replay cannot be shown: ${error.message}. It needs a browser of 2023 or later, with WebGL.`;
    console.error(error);
});
