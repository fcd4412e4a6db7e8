/* global THREE */
/* exported Batch */
'use strict';

/** One draw call's worth of loose vertices, or of copies of one surface. It is filled afresh for each picture. */
class Batch {
    /**
     * @param {THREE.Scene} scene
     * @param {Function} Type THREE's Mesh, LineSegments, Points or InstancedMesh.
     * @param {THREE.Material} material
     * @param {number} capacity In vertices or copies.
     * @param {THREE.BufferGeometry} [geometry] What is copied.
     */
    constructor(scene, Type, material, capacity, geometry = new THREE.BufferGeometry()) {
        material.vertexColors = THREE.VertexColors;
        this.object = new Type(geometry, material, capacity);
        this.object.frustumCulled = false;
        this.copies = Type === THREE.InstancedMesh;
        this.attributes = this.copies ? [this.object.instanceMatrix] : [];
        for (const name of this.copies ? ['color'] : Type === THREE.Mesh ? ['color', 'position', 'normal'] : ['color', 'position']) {
            const Attribute = this.copies ? THREE.InstancedBufferAttribute : THREE.BufferAttribute;
            this[name] = new Float32Array(3 * capacity);
            geometry.setAttribute(name, new Attribute(this[name], 3));
            this.attributes.push(geometry.getAttribute(name));
        }
        this.capacity = capacity;
        this.count = 0;
        scene.add(this.object);
    }

    /** @param {THREE.Vector3 | THREE.Matrix4} place Of a vertex or a copy. @param {THREE.Color} colour */
    add(place, colour) {
        if (this.copies) place.toArray(this.object.instanceMatrix.array, 16 * this.count);
        else place.toArray(this.position, 3 * this.count);
        colour.toArray(this.color, 3 * this.count++);
    }

    /** Shows what has been added, and starts again. */
    flush() {
        this.object.visible = this.count > 0;
        if (this.copies) this.object.count = this.count;
        else this.object.geometry.setDrawRange(0, this.count);
        for (const attribute of this.attributes) attribute.needsUpdate = true;
        this.count = 0;
    }

    /** Frees what the graphics card holds. */
    dispose() {
        this.object.parent.remove(this.object);
        this.object.geometry.dispose();
        this.object.material.dispose();
    }
}
