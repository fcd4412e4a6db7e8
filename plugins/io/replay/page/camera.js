/* global THREE, quantile */
/* exported Orbit */
'use strict';

const FIELD_OF_VIEW = 32;

/** @param {Recording} recording @param {Figure[]} figures @returns {THREE.Sphere[]} Around a sample of their points. */
function sampleOf(recording, figures) {
    const stride = Math.ceil(figures.reduce((sum, figure) => sum + figure.points.length, 0) / 3000), balls = [];
    let seen = 0;
    for (const figure of figures) {
        const {points, scales, arity} = figure;
        points.forEach((point, k) => {
            if (recording.lacks(figure, Math.floor(k / arity)) || seen++ % stride > 0) return;
            const item = Math.floor(k / arity), half = Array.from(scales.subarray(3 * item, 3 * item + 3));
            balls.push(new THREE.Sphere(new THREE.Vector3().fromArray(recording.positions, 3 * point), Math.max(0, ...half)));
        });
    }
    return balls;
}

/** @param {Recording} recording @returns {THREE.Box3} Around what moves, strays apart, and the obstacles near it. */
function subjectOf(recording) {
    const moving = recording.figures.filter(figure => figure.state.moves && figure.part.shape !== 'Plane'), balls = [];
    recording.survey(() => balls.push(...sampleOf(recording, moving.length > 0 ? moving : recording.figures)));
    const middle = new THREE.Vector3(...['x', 'y', 'z'].map(axis => quantile(balls.map(ball => ball.center[axis]), 0.5)));
    const reach = 5 * quantile(balls.map(ball => ball.center.distanceTo(middle) + ball.radius), 0.6);
    const box = new THREE.Box3(middle.clone(), middle.clone()), part = new THREE.Box3();
    for (const ball of balls)
        if (ball.center.distanceTo(middle) <= reach) box.union(ball.getBoundingBox(part));
    const near = box.clone().expandByScalar(box.min.distanceTo(box.max) / 2 || Infinity);
    for (const ball of sampleOf(recording, recording.figures.filter(figure => !figure.state.moves)))
        if (near.containsBox(ball.getBoundingBox(part))) box.union(part);
    return box;
}

/** A camera that circles a target. The target is the origin of what is drawn. */
class Orbit {
    /** @param {Recording} recording */
    constructor(recording) {
        this.flat = recording.flat;
        this.camera = this.flat ? new THREE.OrthographicCamera() : new THREE.PerspectiveCamera(FIELD_OF_VIEW);
        const up = new THREE.Vector3().fromArray(recording.gravity).negate();
        if (this.flat) up.z = 0;
        if (up.lengthSq() > 0) this.camera.up.copy(up).normalize();
        /** From axes in which y is up to those of the scene. */
        this.upright = new THREE.Quaternion().setFromUnitVectors(new THREE.Vector3(0, 1, 0), this.camera.up);
        this.subject = subjectOf(recording);
        this.radius = this.subject.min.distanceTo(this.subject.max) / 2 || 1;
        this.target = new THREE.Vector3();
        this.reset();
    }

    /** Frames the subject. */
    reset() {
        this.subject.getCenter(this.target);
        Object.assign(this, {azimuth: 0.55, elevation: 0.42, span: 0.95 * this.radius});
    }

    /** @param {number} azimuth @param {number} elevation @returns {THREE.Vector3} A unit vector of the scene. */
    direction(azimuth, elevation) {
        return new THREE.Vector3().setFromSphericalCoords(1, Math.PI / 2 - elevation, azimuth).applyQuaternion(this.upright);
    }

    /** @param {number} width @param {number} height Of the picture, in pixels. */
    update(width, height) {
        const {camera} = this, aspect = width / height, top = this.span / Math.min(aspect, 1);
        const distance = top / Math.tan(FIELD_OF_VIEW * Math.PI / 360);
        this.pixel = 2 * top / height;
        if (this.flat) {
            camera.position.set(0, 0, 4 * this.radius);
            Object.assign(camera, {top, bottom: -top, right: top * aspect, left: -top * aspect, near: 0, far: 8 * this.radius});
        } else {
            camera.position.copy(this.direction(this.azimuth, this.elevation)).multiplyScalar(distance);
            Object.assign(camera, {aspect, near: distance / 30, far: 1000 * Math.max(distance, this.radius)});
        }
        camera.lookAt(0, 0, 0);
        camera.updateProjectionMatrix();
        camera.updateMatrixWorld();
    }

    /** @param {number} right @param {number} down In pixels. @param {boolean} pan */
    drag(right, down, pan) {
        if (pan || this.flat) {
            this.target.addScaledVector(new THREE.Vector3(-right, down, 0).applyQuaternion(this.camera.quaternion), this.pixel);
        } else {
            this.azimuth -= right / 160;
            this.elevation = Math.max(-1.56, Math.min(this.elevation + down / 160, 1.56));
        }
    }

    /** @param {HTMLElement} canvas @param {() => void} moved @param {(x: number, y: number) => void} clicked */
    listen(canvas, moved, clicked) {
        const pointers = new Map();
        let travel = 0;
        canvas.oncontextmenu = event => event.preventDefault();
        canvas.onpointerdown = event => {
            canvas.setPointerCapture(event.pointerId);
            pointers.set(event.pointerId, event);
            travel = 0;
        };
        canvas.onpointermove = event => {
            const before = pointers.get(event.pointerId);
            if (!before) return;
            const other = [...pointers.values()].find(pointer => pointer !== before);
            const apart = pointer => Math.hypot(pointer.x - other.x, pointer.y - other.y) + 1;
            if (other) this.span *= apart(before) / apart(event);
            const right = (event.x - before.x) / pointers.size, down = (event.y - before.y) / pointers.size;
            this.drag(right, down, event.buttons > 1 || event.shiftKey || other !== undefined);
            travel += Math.hypot(right, down);
            pointers.set(event.pointerId, event);
            moved();
        };
        canvas.onpointerup = canvas.onpointercancel = event => {
            if (pointers.delete(event.pointerId) && travel < 4 && event.button === 0) clicked(event.offsetX, event.offsetY);
        };
        canvas.addEventListener('wheel', event => {
            event.preventDefault();
            this.span *= Math.exp(event.deltaY / (event.deltaMode ? 25 : 700));
            moved();
        }, {passive: false});
    }
}
