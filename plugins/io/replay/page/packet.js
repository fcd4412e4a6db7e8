/* exported Packet */
'use strict';

/** Reads what packet.c writes. */
class Packet {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.view = new DataView(bytes.buffer);
        this.at = 0;
    }

    /** @param {string} kind @returns {Promise<Packet[]>} Those of this class, up to any that was cut short. */
    static async all(kind) {
        const packets = [];
        for (const element of document.querySelectorAll(`script.${kind}`)) {
            try {
                const text = atob(element.textContent), packed = new Uint8Array(text.length);
                for (let k = 0; k < text.length; k++) packed[k] = text.charCodeAt(k);
                const stream = new Response(packed).body.pipeThrough(new DecompressionStream('deflate'));
                packets.push(new Packet(new Uint8Array(await new Response(stream).arrayBuffer())));
                element.remove();
            } catch (error) {
                if (element.nextElementSibling) throw error;
            }
        }
        return packets;
    }

    /** @returns {number} */
    count() {
        for (let sum = 0, weight = 1; ; weight *= 128) {
            const byte = this.bytes[this.at++];
            sum += (byte & 127) * weight;
            if (!(byte & 128)) return sum;
        }
    }

    /** @returns {number} */
    signed() {
        const count = this.count();
        return count & 1 ? -(count + 1) / 2 : count / 2;
    }

    /** @returns {number} */
    real() {
        return this.view.getFloat64((this.at += 8) - 8);
    }

    /** @returns {number} */
    rough() {
        for (let k = 0; k < 3; k++) Packet.single.setUint8(k, this.bytes[this.at++]);
        return Packet.single.getFloat32(0);
    }

    /** @returns {string} */
    text() {
        const length = this.count();
        return new TextDecoder().decode(this.bytes.subarray(this.at, this.at += length));
    }

    /** @template T @param {(index: number) => T} read @param {number} [length] Otherwise it is read. @returns {T[]} */
    list(read, length = this.count()) {
        const items = [];
        for (let k = 0; k < length; k++) items.push(read(k));
        return items;
    }

    /** @returns {number[]} */
    indices() {
        let index = 0;
        return this.list(() => index += this.signed());
    }

    /** @returns {Float32Array} */
    points() {
        return new Float32Array(this.list(() => this.rough()));
    }
}
Packet.single = new DataView(new ArrayBuffer(4));
