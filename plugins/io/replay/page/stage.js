/* global THREE, Bodies, Colours, Orbit, Overlays */
/* exported Stage */
'use strict';

/** @typedef {{figure: Figure, item: number} | {contact: Contact}} Selection */

/** How far from a click, in pixels, a thin thing is still hit. */
const PICK_REACH = 5;

/** The picture: lights, camera, bodies and overlays; and what lies under the pointer. */
class Stage {
    /** @param {HTMLCanvasElement} canvas @param {Recording} recording */
    constructor(canvas, recording) {
        // The library turns a copy's normals by its matrix, which is wrong for a stretched one.
        THREE.ShaderChunk.defaultnormal_vertex = THREE.ShaderChunk.defaultnormal_vertex.replace(
            'mat3( instanceMatrix ) * transformedNormal', `normalize(mat3(instanceMatrix) * (transformedNormal / vec3(
                dot(instanceMatrix[0], instanceMatrix[0]), dot(instanceMatrix[1], instanceMatrix[1]),
                dot(instanceMatrix[2], instanceMatrix[2]))))`);
        this.canvas = canvas;
        this.renderer = new THREE.WebGLRenderer({canvas, antialias: true, alpha: true});
        this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
        this.scene = new THREE.Scene();
        this.orbit = new Orbit(recording);
        this.colours = new Colours(recording);
        this.bodies = new Bodies(this.scene, recording);
        this.overlays = new Overlays(this.scene, recording, this.colours.top.force);
        /** @type {?Selection} */
        this.selection = null;

        const sky = new THREE.HemisphereLight(0xffffff, 0x70747e, 0.6);
        sky.position.copy(this.orbit.camera.up);
        this.sun = new THREE.DirectionalLight(0xfff6e8, 0.42);
        this.lamp = new THREE.DirectionalLight(0xe8f0ff, 0.22);
        this.renderer.shadowMap.enabled = this.sun.castShadow = !this.bodies.heavy && !recording.flat;
        this.sun.shadow.mapSize.set(2048, 2048);
        this.sun.shadow.bias = -0.001;
        this.sun.shadow.radius = 1.5;
        this.scene.add(sky, this.sun, this.lamp);
    }

    /** The lights turn with the camera, so the side in view is never dark. */
    aim() {
        const {orbit, sun, canvas} = this, reach = 2.2 * orbit.span, size = this.renderer.getSize(new THREE.Vector2());
        if (size.x !== canvas.clientWidth || size.y !== canvas.clientHeight)
            this.renderer.setSize(canvas.clientWidth, canvas.clientHeight, false);
        orbit.update(canvas.clientWidth, canvas.clientHeight);
        this.lamp.position.copy(orbit.camera.position);
        sun.position.copy(orbit.direction(orbit.azimuth - 0.9, 0.95)).multiplyScalar(2 * reach);
        Object.assign(sun.shadow.camera, {left: -reach, right: reach, top: reach, bottom: -reach, near: 0, far: 4 * reach});
        sun.shadow.camera.updateProjectionMatrix();
    }

    /** @param {{contacts: boolean, normals: boolean, forces: boolean, wire: boolean, depth: number}} show */
    draw(show) {
        const {orbit, colours} = this, chosen = this.selection || {}, glow = new THREE.Color(0xfff2a0);
        this.show = show;
        this.aim();
        this.bodies.fill(orbit.target, (figure, item, point) =>
            figure === chosen.figure && item === chosen.item ? colours.of(figure, point).lerp(glow, 0.6) : colours.of(figure, point));
        this.bodies.batches.forEach(batch => batch.object.material.wireframe = show.wire && batch.plain !== undefined);
        this.overlays.fillContacts(orbit.target, orbit.pixel, show, chosen.contact);
        this.overlays.fillBoxes(orbit.target, show.depth);
        this.renderer.render(this.scene, orbit.camera);
    }

    /** @param {number[]} at A point of the scene. @returns {THREE.Vector3} In pixels; z is from -1 to 1 if in view. */
    project(at) {
        const seen = new THREE.Vector3().fromArray(at).sub(this.orbit.target).project(this.orbit.camera);
        return seen.set((1 + seen.x) / 2 * this.canvas.clientWidth, (1 - seen.y) / 2 * this.canvas.clientHeight, seen.z);
    }

    /** @param {number} x @param {number} y @returns {?Selection} */
    pick(x, y) {
        let found = null, least = PICK_REACH;
        for (const contact of this.show.contacts ? this.overlays.shownContacts() : []) {
            const seen = this.project(contact.at), distance = Math.hypot(seen.x - x, seen.y - y);
            if (Math.abs(seen.z) < 1 && distance < least) [found, least] = [{contact}, distance];
        }
        return found || this.pickBody(x, y);
    }

    /** Draws the pixels around a point with a colour for each item. @param {number} x @param {number} y @returns {?Selection} */
    pickBody(x, y) {
        const {renderer, bodies, canvas} = this, {camera, target} = this.orbit, side = 2 * PICK_REACH + 1;
        const items = [], colour = new THREE.Color(), pixels = new Uint8Array(4 * side * side);
        bodies.fill(target, (figure, item) => {
            const last = items[items.length - 1];
            return colour.setHex(last && last.figure === figure && last.item === item ? items.length : items.push({figure, item}));
        });
        Object.values(this.overlays.batches).forEach(batch => batch.flush());
        const picture = new THREE.WebGLRenderTarget(side, side);
        camera.setViewOffset(canvas.clientWidth, canvas.clientHeight, x - PICK_REACH, y - PICK_REACH, side, side);
        bodies.swapMaterials();
        renderer.setRenderTarget(picture);
        renderer.render(this.scene, camera);
        renderer.readRenderTargetPixels(picture, 0, 0, side, side, pixels);
        renderer.setRenderTarget(null);
        bodies.swapMaterials();
        camera.clearViewOffset();
        picture.dispose();

        let found = null, least = Infinity;
        for (let k = 0; k < side * side; k++) {
            const item = items[(pixels[4 * k] << 16 | pixels[4 * k + 1] << 8 | pixels[4 * k + 2]) - 1];
            const distance = Math.hypot(k % side - PICK_REACH, Math.floor(k / side) - PICK_REACH);
            if (item && distance < least) [found, least] = [item, distance];
        }
        return found;
    }
}
