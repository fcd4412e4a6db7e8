/* global THREE, Batch, Kind */
/* exported Bodies */
'use strict';

/** Past this many triangles, balls are drawn coarsely and nothing casts a shadow. */
const MANY_TRIANGLES = 1.5e6;
/** A corner is smooth if its face is nearer than this cosine to the mean of the faces there. */
const SMOOTH = 0.85;

/** @param {Surface} surface @param {boolean} coarse @returns {THREE.BufferGeometry} */
function geometryOf({points, normals, triangles}, coarse) {
    const onBall = (_, k) => k % 3 > 0 || Math.abs(Math.hypot(points[k], points[k + 1], points[k + 2]) - 1) < 1e-3;
    if (coarse && triangles.length > 600 && points.every(onBall)) return new THREE.SphereBufferGeometry(1, 12, 8);
    const geometry = new THREE.BufferGeometry();
    geometry.setIndex(triangles);
    return geometry.setAttribute('position', new THREE.BufferAttribute(points, 3))
        .setAttribute('normal', new THREE.BufferAttribute(normals, 3));
}

/** The figures. All that are of one kind and surface share a batch, however many models they come from. */
class Bodies {
    /** @param {THREE.Scene} scene @param {Recording} recording */
    constructor(scene, recording) {
        this.recording = recording;
        const keyOf = figure => figure.kind <= Kind.RODS ? figure.surface : -figure.kind;
        const sizes = new Map();
        let triangles = 0;
        for (const figure of recording.figures) {
            const key = keyOf(figure), count = figure.elements.length;
            sizes.set(key, (sizes.get(key) || 0) + (key < 0 ? figure.points.length : count));
            triangles += key < 0 ? count : count * recording.surfaces[key].triangles.length / 3;
        }
        this.heavy = triangles > MANY_TRIANGLES;
        this.batches = new Map([...sizes].map(([key, size]) => [key, this.makeBatch(scene, key, size)]));
        this.batchOf = recording.figures.map(figure => this.batches.get(keyOf(figure)));
        this.normals = new Float32Array(recording.positions.length);
        [this.a, this.b, this.c, this.yAxis] = [0, 1, 2, 3].map(() => new THREE.Vector3(0, 1, 0));
        this.turn = new THREE.Quaternion();
        this.matrix = new THREE.Matrix4();
    }

    /** @param {THREE.Scene} scene @param {number} key A surface, or minus a kind. @param {number} size @returns {Batch} */
    makeBatch(scene, key, size) {
        if (key === -Kind.LINES) return new Batch(scene, THREE.LineSegments, new THREE.LineBasicMaterial(), size);
        if (key === -Kind.DOTS)
            return new Batch(scene, THREE.Points, new THREE.PointsMaterial({size: 5, sizeAttenuation: false}), size);
        const side = key < 0 ? THREE.DoubleSide : THREE.FrontSide;
        const material = new THREE.MeshPhongMaterial({side, shininess: 40, specular: 0x1c1c1c,
            polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1});
        const batch = key < 0 ? new Batch(scene, THREE.Mesh, material, size)
            : new Batch(scene, THREE.InstancedMesh, material, size, geometryOf(this.recording.surfaces[key], this.heavy));
        batch.object.castShadow = batch.object.receiveShadow = true;
        batch.plain = new THREE.MeshBasicMaterial({side, vertexColors: THREE.VertexColors});
        return batch;
    }

    /**
     * @param {THREE.Vector3} origin Taken from every position, which keeps single precision enough in a large world.
     * @param {(figure: Figure, item: number, point: number) => THREE.Color} paint
     */
    fill(origin, paint) {
        const {figures, positions} = this.recording;
        figures.forEach((figure, index) => {
            if (!figure.part.visible) return;
            const batch = this.batchOf[index], {points, arity} = figure, lacks = k => this.recording.lacks(figure, Math.floor(k / arity));
            if (figure.kind === Kind.TRIANGLES) this.shade(points.filter((_, k) => !lacks(k)), batch.normal, 3 * batch.count);
            for (let k = 0; k < points.length; k += batch.copies ? arity : 1) {
                if (lacks(k)) continue;
                const item = Math.floor(k / arity);
                const place = batch.copies ? this.place(figure, item, origin) : this.a.fromArray(positions, 3 * points[k]).sub(origin);
                batch.add(place, paint(figure, item, points[k]));
            }
        });
        this.batches.forEach(batch => batch.flush());
    }

    /** @param {Figure} figure @param {number} item @param {THREE.Vector3} origin @returns {THREE.Matrix4} */
    place(figure, item, origin) {
        const {a: at, b: along, c: scale, turn, recording} = this, point = figure.points[item * figure.arity];
        at.fromArray(recording.positions, 3 * point);
        scale.fromArray(figure.scales, 3 * item);
        if (figure.kind === Kind.RODS) {
            along.fromArray(recording.positions, 3 * figure.points[2 * item + 1]).sub(at);
            at.addScaledVector(along, 0.5);
            scale.y = along.length() / 2;
            turn.setFromUnitVectors(this.yAxis, along.normalize());
        } else if (figure.state.rigid) {
            recording.turn(figure.state, point, turn);
        } else {
            turn.set(0, 0, 0, 1);
        }
        return this.matrix.compose(at.sub(origin), turn, scale);
    }

    /** @param {number[]} points Of triangles. @param {Float32Array} into Gets a normal for each corner. @param {number} start */
    shade(points, into, start) {
        const {a, b, c, normals} = this, {positions} = this.recording;
        for (const point of points) a.set(0, 0, 0).toArray(normals, 3 * point);
        for (let k = 0; k < points.length; k += 3) {
            a.fromArray(positions, 3 * points[k]);
            b.fromArray(positions, 3 * points[k + 1]).sub(a).cross(c.fromArray(positions, 3 * points[k + 2]).sub(a)).normalize();
            for (let corner = k; corner < k + 3; corner++) {
                b.toArray(into, start + 3 * corner);
                a.fromArray(normals, 3 * points[corner]).add(b).toArray(normals, 3 * points[corner]);
            }
        }
        for (let corner = 0; corner < points.length; corner++) {
            a.fromArray(normals, 3 * points[corner]).normalize();
            if (a.dot(b.fromArray(into, start + 3 * corner)) > SMOOTH) a.toArray(into, start + 3 * corner);
        }
    }

    /** Exchanges lit materials for ones that give each colour exactly, or back. */
    swapMaterials() {
        for (const batch of this.batches.values())
            if (batch.plain) [batch.plain, batch.object.material] = [batch.object.material, batch.plain];
    }
}
