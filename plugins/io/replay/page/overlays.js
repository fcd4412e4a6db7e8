/* global THREE, Batch */
/* exported Overlays */
'use strict';

/** Contacts, their gaps, normals and forces, and bounding boxes. */
class Overlays {
    /** @param {THREE.Scene} scene @param {Recording} recording @param {number} usualForce Gets an arrow of unit length. */
    constructor(scene, recording, usualForce) {
        Object.assign(this, {scene, recording, usualForce});
        this.batches = {};
    }

    /** @returns {Contact[]} Those of which some model is shown. */
    shownContacts() {
        const shown = part => part.visible || !part.usual && part.node.parts.some(other => other.visible);
        return this.recording.contacts.filter(({a, b}) => shown(a) || shown(b));
    }

    /** @param {string} name @param {number} size @returns {Batch} One with at least this much room. */
    batch(name, size) {
        const old = this.batches[name];
        if (old && old.capacity >= size) return old;
        if (old) old.dispose();
        // Contacts lie between bodies, so they are drawn through them.
        const through = {transparent: true, depthTest: false, opacity: 0.9}, room = 2 * size + 64;
        const made = name === 'boxes'
            ? new Batch(this.scene, THREE.LineSegments, new THREE.LineBasicMaterial({transparent: true, opacity: 0.7}), room)
            : new Batch(this.scene, THREE.InstancedMesh, new THREE.MeshBasicMaterial(through), room,
                name === 'marks' ? new THREE.SphereBufferGeometry(1, 8, 6) : Overlays.arrow());
        made.object.renderOrder = name === 'marks' ? 2 : 1;
        return this.batches[name] = made;
    }

    /** @returns {THREE.BufferGeometry} From the origin to y = 1. */
    static arrow() {
        const outline = [[0, 0], [1, 0], [1, 0.75], [3.5, 0.75], [0, 1]];
        return new THREE.LatheBufferGeometry(outline.map(([x, y]) => new THREE.Vector2(x, y)), 6);
    }

    /**
     * @param {THREE.Vector3} origin
     * @param {number} pixel Its size in the world, at the origin.
     * @param {{contacts: boolean, normals: boolean, forces: boolean}} show
     * @param {?Contact} selected
     */
    fillContacts(origin, pixel, show, selected) {
        const contacts = this.shownContacts(), unit = pixel * (contacts.length > 100 ? 0.6 : 1);
        const marks = this.batch('marks', 2 * contacts.length), arrows = this.batch('arrows', 3 * contacts.length);
        const [at, along, scale, yAxis] = [0, 1, 2, 3].map(() => new THREE.Vector3(0, 1, 0));
        const matrix = new THREE.Matrix4(), turn = new THREE.Quaternion(), colour = new THREE.Color();
        const addArrow = (direction, length, hex) => {
            turn.setFromUnitVectors(yAxis, along.fromArray(direction).normalize());
            arrows.add(matrix.compose(at, turn, scale.set(unit, length * unit, unit)), colour.setHex(hex));
        };
        for (const contact of contacts) {
            const force = Math.hypot(...contact.force), size = unit * (contact === selected ? 7 : force > 0 ? 3.2 : 2.2);
            at.fromArray(contact.at).sub(origin);
            if (show.contacts)
                marks.add(matrix.makeScale(size, size, size).setPosition(at), colour.setHex(force > 0 ? 0xc81e4a : 0x39424e));
            if (show.contacts && Math.abs(contact.gap) > 6 * unit) {
                const on = at.clone(), hex = contact.gap > 0 ? 0x1b7a3d : 0xc81e4a;
                at.addScaledVector(along.fromArray(contact.normal), -contact.gap);
                marks.add(matrix.makeScale(size, size, size).setPosition(at), colour.setHex(hex));
                addArrow(contact.normal.map(x => x * contact.gap), Math.abs(contact.gap) / unit, hex);
                at.copy(on);
            }
            if (show.normals) addArrow(contact.normal, 28, 0x0b7f86);
            if (show.forces && force > 0) addArrow(contact.force, 44 * Math.min(Math.sqrt(force / this.usualForce), 2), 0xc81e4a);
        }
        marks.flush();
        arrows.flush();
    }

    /** @param {THREE.Vector3} origin @param {number} depth Negative for none. */
    fillBoxes(origin, depth) {
        const levels = [this.recording.stillHierarchies, this.recording.hierarchies]
            .flatMap(hierarchies => hierarchies.levels[depth] || []).filter(level => level.part.visible);
        const lines = this.batch('boxes', levels.reduce((sum, level) => sum + 24 * level.boxes.length, 0));
        const at = new THREE.Vector3(), colour = new THREE.Color();
        const ends = [0, 1, 2, 3, 4, 5, 6, 7, 0, 2, 1, 3, 4, 6, 5, 7, 0, 4, 1, 5, 2, 6, 3, 7];
        for (const {part, boxes} of levels) {
            colour.setHex(part.colour).multiplyScalar(0.55);
            for (const [x, y, z] of boxes)
                for (const corner of ends) lines.add(at.set(x[corner & 1], y[corner >> 1 & 1], z[corner >> 2]).sub(origin), colour);
        }
        lines.flush();
    }
}
